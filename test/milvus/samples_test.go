//go:build milvussamples

package milvus

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// samples returns a scenario for each of the operator's public samples.
func samples(t *testing.T) map[string]func(namespace) {
	dir := os.Getenv("MILVUS_SAMPLES")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join("..", "..", dir)
	}
	files, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	if err != nil || len(files) == 0 {
		t.Fatalf("set MILVUS_SAMPLES to the folder of samples: %s has none", dir)
	}
	const standalone, cluster = "standalone", "datanode mixcoord proxy querynode streamingnode"
	components := map[string]string{
		"milvus-default": standalone, "milvus-config": standalone, "milvus-rolling-update": standalone,
		"milvus-external-dependencies": standalone, "milvus-cluster-default": cluster, "milvus-cluster-mixcoord": cluster,
		"milvus-cluster-4coords": "datacoord datanode indexcoord indexnode proxy querycoord querynode rootcoord",
	}
	scenarios := map[string]func(namespace){}
	for _, file := range files {
		name := strings.ReplaceAll(strings.TrimSuffix(filepath.Base(file), ".yaml"), "_", "-")
		if components[name] == "" {
			t.Fatalf("the sample %s has no list of components", file)
		}
		scenarios[name] = func(n namespace) { sampleRuns(n, file, components[name]) }
	}
	return scenarios
}

func sampleRuns(n namespace, file, components string) {
	imported := n.fleet.MustSlipway(n, "", "import", "-f", file)
	lost := 0
	if n.name == "milvus-external-dependencies" {
		lost = 1 // Its storage endpoint is a placeholder, with no valid port.
		n.expect("a note names the placeholder for a Secret",
			strings.Contains(imported.Stderr, "spec.dependencies.storage.secretRef: cannot be a Kubernetes name"), true)
	}
	n.expect("fields that are not carried over", strings.Count(imported.Stderr, "not carried over"), lost)

	// All samples have one name, and one has placeholders.
	h := n.apply(strings.NewReplacer(
		"\n  name: my-release\nspec:\n", "\n  name: "+n.name+"\nspec:\n  namespace: "+n.name+"\n",
		"<my-storage-secret>", "my-release-minio",
	).Replace(imported.Stdout) + secret("my-release-minio"))
	var want []string
	for component := range strings.FieldsSeq(components) {
		want = append(want, n.name+"/"+component)
	}
	n.expect("pods started", slices.Sorted(slices.Values(names(h.Started()))), want)
	n.expect("ready pods", h.Ready(), len(want))
	n.expect("pods behind the Service", len(n.served("my-release-milvus")), 1)
}
