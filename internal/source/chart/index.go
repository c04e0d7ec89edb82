package chart

import (
	"bytes"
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
	return child.Task[[]byte, Index]{Name: "reading its index.yaml", Do: readIndex}
}

func readIndex(data []byte) (Index, error) {
	unmarshal := yaml.Unmarshal
	if json.Valid(data) {
		// `helm repo index --json` writes that, and the YAML parser does not know all of its escapes.
		unmarshal = json.Unmarshal
	} else if index := readByChart(data); len(index) > 0 {
		return index, nil
	}
	var file struct {
		Entries Index `yaml:"entries"`
	}
	if unmarshal(data, &file) != nil || file.Entries == nil {
		// The parser's error quotes the file, which may be any page that the hub can reach.
		return nil, errors.New("its index.yaml is no index of charts")
	}
	return file.Entries, nil
}

// readByChart parses one chart's entry at a time, or returns nil if the index is not laid out as Helm writes it. The parser
// takes some twenty times the size of its input, and a large public repository would not fit in a child's memory.
func readByChart(data []byte) Index {
	_, entries, _ := bytes.Cut(data, []byte("\nentries:\n"))
	index := Index{}
	var entry []byte
	for line := range bytes.Lines(entries) {
		text := bytes.TrimLeft(line, " ")
		indent := len(line) - len(text)
		isKey := len(bytes.TrimSpace(text)) > 0 && text[0] != '#' && text[0] != '-'
		if isKey && text[0] == '\t' && indent <= 2 {
			return nil
		}
		if isKey && indent == 0 {
			break
		}
		if isKey && indent == 2 {
			if yaml.Unmarshal(entry, &index) != nil {
				return nil
			}
			entry = entry[:0]
		}
		entry = append(entry, line...)
	}
	if yaml.Unmarshal(entry, &index) != nil {
		return nil
	}
	return index
}
