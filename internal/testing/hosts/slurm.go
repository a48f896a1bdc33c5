//go:build hosts

package hosts

import (
	"crypto/rand"
	"strings"

	"shepherd/internal/testing/rig"
)

const slurmConfig = `ClusterName=test
SlurmctldHost=login
SlurmUser=root
StateSaveLocation=/var/slurmctld
SlurmdSpoolDir=/var/slurmd
SlurmctldLogFile=/var/log/slurmctld.log
SlurmdLogFile=/var/log/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
# These keep tests short.
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdTimeout=20
KillWait=5
NodeName=n[1-2] CPUs=4 RealMemory=1000
PartitionName=main Nodes=n[1-2] Default=YES PriorityTier=1
PartitionName=urgent Nodes=n[1-2] PriorityTier=2
`

const munged = `munged --force --num-threads=1 --key-file=/etc/munge.key --log-file=/var/log/munged.log --seed-file=/run/munge/seed;`

// Cluster starts Slurm, and waits until it takes jobs. The host login is the controller and takes ssh.
// The nodes n1 and n2 take none, have four CPUs each, and share login's home folders.
// A job in the partition urgent preempts one in main, which is the default.
func (s *Site) Cluster() {
	for _, program := range []string{"munged", "slurmctld", "slurmd", "sbatch"} {
		rig.Need(s.t, program)
	}
	login, key := s.create("login", nil), rand.Text()+rand.Text()
	for _, h := range []*Host{login, s.create("n1", login), s.create("n2", login)} {
		h.Write("root", "/etc/munge.key", key)
		h.Write("root", "/etc/slurm/slurm.conf", slurmConfig)
		if h == login {
			h.services += munged + "mkdir -p /var/slurmctld; slurmctld"
		} else {
			h.services += munged + "mkdir -p /var/slurmd; slurmd"
		}
		h.Boot()
	}
	var nodes rig.Result
	if !poll(rig.Patience, func() bool {
		nodes = s.TryOn("login", "sinfo", "--noheader", "--partition=main", "--format=%D %t")
		return strings.TrimSpace(nodes.Out) == "2 idle"
	}) {
		s.t.Fatal("Slurm did not come up: ", nodes, s.read(login.Path("/var/log/slurmctld.log")))
	}
}
