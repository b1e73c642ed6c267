package main

import (
	"os"
	"path/filepath"
)

// files holds generated contents by relative path.
type files map[string][]byte

// replace makes folder hold these files and no others.
func (f files) replace(folder string) error {
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	for name, contents := range f {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, contents, 0o644); err != nil {
			return err
		}
	}
	return nil
}
