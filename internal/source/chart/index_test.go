package chart

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestIndexing(t *testing.T) {
	want := Index{"shop": {{Version: "1.10", Digest: "0123", URLs: []string{"a/shop.tgz"}}}}
	for name, tt := range map[string]struct{ text, err string }{
		"YAML":    {"apiVersion: v1\r\nentries:\r\n  shop:\r\n  - {version: 1.10, digest: 0123, urls: [a/shop.tgz], name: shop}\r\n", ""},
		"JSON":    {"{\n\t\"entries\": {\"shop\": [{\"version\": \"1.10\", \"digest\": \"0123\", \"urls\": [\"a\\/shop.tgz\"]}]}}", ""},
		"tabs":    {"apiVersion: v1\nentries:\n  shop:\n\t- version: 1.0.0\n", "no index of charts"},
		"a page":  {"<html>s3cret</html>", "no index of charts"},
		"another": {"token: s3cret", "no index of charts"},
		"empty":   {"", "no index of charts"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Indexing().Run(t.Context(), []byte(tt.text))
			if !failed(t, err, tt.err) && !cmp.Equal(want, got) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestIndexIsReadChartByChart(t *testing.T) {
	want := Index{"db": {{Version: "2.0.0"}, {Version: "1.0.0"}}, "shop": {{Version: "1.0.0"}}}
	const db = "  db:\n  - description: |\n      a\n\n      shop:\n    version: 2.0.0\n# comment\n  - &old {version: 1.0.0}\n"
	for name, tt := range map[string]struct {
		entries string
		byChart bool
	}{
		"as Helm writes it":     {db + "  shop:\n  - version: 1.0.0\ngenerated: now\nserverInfo:\n  contextPath: /a\n", true},
		"ends with its entries": {db + "  shop:\n    - version: 1.0.0", true},
		"an alias across them":  {db + "  shop:\n  - *old\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			data := []byte("apiVersion: v1\nentries:\n" + tt.entries)
			got, err := readIndex(data)
			failed(t, err, "")
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
			if byChart := readByChart(data) != nil; byChart != tt.byChart {
				t.Errorf("read chart by chart: %t", byChart)
			}
		})
	}
}
