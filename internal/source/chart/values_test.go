package chart

import (
	"io"
	"net/http"
	"path/filepath"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"slipway.dev/slipway/internal/source/sourcetest"
)

func TestValues(t *testing.T) {
	yaml := func(text string) Values { return Values{From: "the file", YAML: []byte(text)} }
	set := func(all ...string) Values { return Values{From: "the flags", Set: all} }
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a: {b: é}\r\n---\r\nd: 4\r\n")
	failed(t, err, "")
	for name, tt := range map[string]struct {
		layers    []Values
		want, err string
	}{
		"none":           {want: `{"a":{"b":1,"c":2}}`},
		"only comments":  {layers: []Values{yaml("# none\n")}, want: `{"a":{"b":1,"c":2}}`},
		"the later wins": {layers: []Values{yaml("a: {b: 3, c: 3}"), set("a.b=4"), yaml("a: {c: 5}")}, want: `{"a":{"b":4,"c":5}}`},
		"null removes":   {layers: []Values{yaml("a: {b: null}"), set("a.c=null")}, want: `{"a":{}}`},
		"into a list":    {layers: []Values{yaml("a: null\nl: [1, 2]"), set(`l[1]=x\,y`)}, want: `{"l":[1,"x,y"]}`},
		"UTF-8 mark":     {layers: []Values{yaml("\ufeff---\r\na: {b: 3}\r\n")}, want: `{"a":{"b":3,"c":2}}`},
		"UTF-16":         {layers: []Values{yaml(wide)}, want: `{"a":{"b":"é","c":2},"d":4}`},
		"old line ends":  {layers: []Values{yaml("a: null\r---\rd: 4\r")}, want: `{"d":4}`},
		"Latin-1":        {layers: []Values{yaml("a: s3cret\xe9")}, err: "the file: not valid YAML"},
		"malformed":      {layers: []Values{yaml("a: 1\nb: s3cret: x")}, err: "the file: not valid YAML or JSON, at its line 2"},
		"no map":         {layers: []Values{yaml("s3cret")}, err: "or no map"},
		"no assignment":  {layers: []Values{set("a=1", "b=x,s3cret")}, err: "the flags: --set number 2 is not KEY=VALUE"},
	} {
		t.Run(name, func(t *testing.T) {
			chart := shop(printing("{{ toJson .Values }}").With(files{"values.yaml": "a: {b: 1, c: 2}"}))
			if out, err := Render(inputOf(t, chart, tt.layers...)); !failed(t, err, tt.err) && textOf(out) != tt.want {
				t.Errorf("got %s, want %s", textOf(out), tt.want)
			}
			for _, layer := range tt.layers {
				failed(t, layer.Check(), tt.err)
			}
		})
	}
}

func TestSchema(t *testing.T) {
	const wrongType = "'/port': got number, want string"
	schema := func(text string) files { return files{"values.schema.json": text} }
	db := sourcetest.Chart("db", "1.0.0", schema(`{"required": ["user"]}`)).Under("charts/db")
	for name, tt := range map[string]struct {
		chart files
		err   string
	}{
		"met":       {shop(schema(`{"$schema": "http://json-schema.org/schema#", "properties": {"port": {"type": "integer"}}}`)), ""},
		"not met":   {shop(schema(`{"properties": {"port": {"type": "string"}}}`)), wrongType},
		"malformed": {shop(schema(`{`)), "values.schema.json"},
		"reference within": {
			shop(schema(`{"properties": {"port": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"type": "string"}}}`)), wrongType,
		},
		"reference to a bundled schema": {
			shop(schema(`{"properties": {"port": {"$ref": "urn:shop:a"}}, "$defs": {"a": {"$id": "urn:shop:a", "type": "string"}}}`)), wrongType,
		},
		"of a dependency":    {shop(db, needs("name: db, version: 1.0.0, alias: store")), "schema of store: - at '': missing property 'user'"},
		"of one that is off": {shop(db, needs("name: db, version: 1.0.0, condition: useDB")), ""},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Render(inputOf(t, tt.chart, Values{Set: []string{"port=80,useDB=false"}}))
			failed(t, err, tt.err)
		})
	}
}

func TestSchemaReadsNothingElse(t *testing.T) {
	// Were it read, this schema would refuse any values.
	const refusing = `{"not": {}, "$defs": {"a": {"not": {}}}}`
	server := sourcetest.NewCharts(t)
	server.Fail(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, refusing) })
	file := filepath.Join(files{"other.json": refusing}.Write(t, t.TempDir()), "other.json")
	for kind, address := range map[string]string{"URL": server.URL + "/other.json", "file URL": "file://" + file, "path": file} {
		for name, schema := range map[string]string{
			"$ref":        `{"allOf": [{"$ref": "` + address + `"}]}`,
			"a part":      `{"$ref": "` + address + `#/$defs/a"}`,
			"under $id":   `{"$id": "` + address + `.own", "$ref": "other.json"}`,
			"$dynamicRef": `{"$dynamicRef": "` + address + `"}`,
			"$schema":     `{"$schema": "` + address + `"}`,
		} {
			t.Run(kind+"/"+name, func(t *testing.T) {
				_, err := Render(inputOf(t, shop(files{"values.schema.json": schema})))
				if requests := server.Count(""); err != nil || requests > 0 {
					t.Errorf("got %v, after %d requests", err, requests)
				}
			})
		}
	}
}
