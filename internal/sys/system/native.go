//go:build !likemacos

package system

const simulated = false
