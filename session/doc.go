// Package session records coding-agent sessions in git.
package session
