package main

// Pulumi's Node.js generator mishandles a component whose outputs are resources of another module of its package.

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

var (
	// siblingImport lacks the "./" without which TypeScript takes the module for a package.
	siblingImport = regexp.MustCompile(`(?m)^import \{(.+)\} from "(\w+)";$`)
	exportedClass = regexp.MustCompile(`(?m)^export class (\w+) `)
)

// mendImports corrects those imports, and renames one that has the name of the file's own class.
func mendImports(source []byte) []byte {
	class := exportedClass.FindSubmatch(source)
	if class == nil {
		return source
	}
	own := string(class[1])
	for _, match := range siblingImport.FindAllStringSubmatch(string(source), -1) {
		names := strings.Split(match[1], ", ")
		for index, name := range names {
			if name == own {
				names[index] = fmt.Sprintf("%s as %sResource", own, own)
				source = bytes.ReplaceAll(source, []byte("Output<"+own+">"), []byte("Output<"+own+"Resource>"))
			}
		}
		mended := fmt.Sprintf(`import {%s} from "./%s";`, strings.Join(names, ", "), match[2])
		source = bytes.Replace(source, []byte(match[0]), []byte(mended), 1)
	}
	return source
}
