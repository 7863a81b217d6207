// Package crashtest holds only tests. They run the sessgit binary through injected
// faults, kill -9, full disks and other processes, and check that nothing
// acknowledged is lost. docs/architecture.md says how to run the long forms.
package crashtest
