// Prints a module's exported names and their members, as go/types sees them. Run in the module's folder.
package main

import (
	"encoding/json"
	"go/importer"
	"go/token"
	"go/types"
	"log"
	"os"
)

func main() {
	files := token.NewFileSet()
	source := importer.ForCompiler(files, "source", nil)
	found := map[string]map[string]string{}
	for _, path := range os.Args[1:] {
		pkg, err := source.Import(path)
		if err != nil {
			log.Fatal(err)
		}
		add := func(owner string, object types.Object) {
			if place := ""; object.Exported() {
				if object.Pkg() == pkg {
					place = files.Position(object.Pos()).String()
				}
				found[owner+"."+object.Name()] = map[string]string{"defined_at": place}
			}
		}
		for _, name := range pkg.Scope().Names() {
			object := pkg.Scope().Lookup(name)
			add(path, object)
			if _, isType := object.(*types.TypeName); !isType || !object.Exported() {
				continue
			}
			for _, receiver := range []types.Type{object.Type(), types.NewPointer(object.Type())} {
				for methods, i := types.NewMethodSet(receiver), 0; i < methods.Len(); i++ {
					add(path+"."+name, methods.At(i).Obj())
				}
			}
			if fields, ok := object.Type().Underlying().(*types.Struct); ok {
				for i := 0; i < fields.NumFields(); i++ {
					add(path+"."+name, fields.Field(i))
				}
			}
		}
	}
	json.NewEncoder(os.Stdout).Encode(found)
}
