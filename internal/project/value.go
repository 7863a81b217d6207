package project

import "github.com/sessgit/sessgit/internal/disk"

// readValue returns "" for a file that is missing. One that cannot be read is an
// error: to take it for missing would record a turn without its files, or lift a guard.
func readValue(path string) (string, error) {
	data, err := disk.ReadIfExists(path)
	return string(data), err
}

func writeValue(path, value string) error { return disk.WriteIfChanged(path, []byte(value)) }
