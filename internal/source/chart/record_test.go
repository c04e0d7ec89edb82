package chart

import (
	"encoding/base64"
	"encoding/json"
	"testing"

	"slipway.dev/slipway/internal/payload"
)

func TestAdoption(t *testing.T) {
	const template = "{{ .Release.IsUpgrade }} {{ .Release.Revision }}"
	// The record is in the form in which Helm stores it.
	record, err := json.Marshal(map[string]any{
		"name": "demo", "version": 3, "info": map[string]any{"status": "deployed", "deleted": ""},
		"config": map[string]any{"id": 12345678}, "manifest": "installed",
		"hooks": []any{map[string]any{"path": "shop/templates/hook.yaml", "manifest": "hook"}},
		"chart": map[string]any{
			"metadata":  map[string]any{"name": "shop", "version": "1.0.0"},
			"values":    map[string]any{"size": 1},
			"templates": []any{map[string]any{"name": "templates/a.yaml", "data": []byte(template)}},
			"files":     []any{map[string]any{"name": "app.conf", "data": []byte("old")}},
		},
	})
	failed(t, err, "")
	stored := base64.StdEncoding.EncodeToString(payload.Compress(record))
	same := shop(printing(template).With(files{"values.yaml": "size: 1", "app.conf": "old"}))
	const kept, upgraded = "hook\ninstalled", "true 4"
	for name, tt := range map[string]struct {
		changed           files
		set, stored, want string
	}{
		"unchanged":          {nil, "id=12345678", stored, kept},
		"other values":       {nil, "id=1", stored, upgraded},
		"no values":          {nil, "", stored, upgraded},
		"other defaults":     {files{"values.yaml": "size: 2"}, "id=12345678", stored, upgraded},
		"another template":   {printing(template + " "), "id=12345678", stored, upgraded},
		"one more template":  {files{"templates/b.yaml": ""}, "id=12345678", stored, upgraded},
		"another file":       {files{"app.conf": "new"}, "id=12345678", stored, upgraded},
		"another version":    {files{"Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.1}"}, "id=12345678", stored, upgraded},
		"another appVersion": {shop(nil, "appVersion: '2'"), "id=12345678", stored, upgraded},
		"no record":          {nil, "id=12345678", "", "false 1"},
		"damaged record":     {nil, "id=12345678", stored[:len(stored)/2], "false 1"},
	} {
		t.Run(name, func(t *testing.T) {
			in := inputOf(t, same.With(tt.changed), Values{Set: []string{tt.set}})
			in.Installed = []byte(tt.stored)
			if out, err := Render(in); !failed(t, err, "") && textOf(out) != tt.want {
				t.Errorf("got %q, want %q", textOf(out), tt.want)
			}
		})
	}
}
