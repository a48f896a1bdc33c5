package launch

// Service is how a child is kept running.
type Service struct {
	// Restart is "no", "on-failure" or "always"; empty means "on-failure".
	Restart string `json:"restart,omitempty"`
	// It is ready once it has printed a match of Ready, or listens on ReadyPort, or with neither, once it runs.
	Ready     string `json:"ready,omitempty"`
	ReadyPort int    `json:"readyPort,omitempty"`
	// After names the services that must be ready, and the tasks that must have completed, before it starts.
	After []string `json:"after,omitempty"`
	// Procfile is the file from which up started it, and Port the PORT that up gave it.
	Procfile string `json:"procfile,omitempty"`
	Port     int    `json:"port,omitempty"`
}
