package chart

import (
	"encoding/json"
	"errors"

	"go.yaml.in/yaml/v3"

	"slipway.dev/slipway/internal/source/child"
)

// Index is what a repository's index.yaml offers, by chart.
type Index map[string][]Listing

// Listing is one version of a chart.
type Listing struct {
	Version string   `yaml:"version"`
	Digest  string   `yaml:"digest"`
	URLs    []string `yaml:"urls"`
}

// Indexing is the task that reads an index.yaml. Helm's own reader would bring its downloaders and plugins with it.
func Indexing() child.Task[[]byte, Index] {
	return child.Task[[]byte, Index]{Name: "reading its index.yaml", Do: func(data []byte) (Index, error) {
		var file struct {
			Entries Index `yaml:"entries"`
		}
		unmarshal := yaml.Unmarshal
		if json.Valid(data) {
			// `helm repo index --json` writes that, and the YAML parser does not know all of its escapes.
			unmarshal = json.Unmarshal
		}
		if unmarshal(data, &file) != nil || file.Entries == nil {
			// The parser's error quotes the file, which may be any page that the hub can reach.
			return nil, errors.New("its index.yaml is no index of charts")
		}
		return file.Entries, nil
	}}
}
