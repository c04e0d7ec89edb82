package source

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
)

const packedHashBytes = 8

// ChartKey is the key of a packed chart's Secrets.
const ChartKey = "chart.tgz"

// PackedName names, by its content, an immutable Secret in which `slipway apply` stores a Release's manifests.
func PackedName(release string, data map[string][]byte) string {
	hash := sha256.New()
	for _, key := range slices.Sorted(maps.Keys(data)) {
		hash.Write(fmt.Appendf(nil, "%q %d\n", key, len(data[key])))
		hash.Write(data[key])
	}
	return fmt.Sprintf("%s-%x", release, hash.Sum(nil)[:packedHashBytes])
}

// IsPacked reports whether an entry of a Release names such a Secret.
func IsPacked(release string, from v1alpha1.ManifestSource) bool {
	kind, name := Ref(from)
	suffix, found := strings.CutPrefix(name, release+"-")
	hash, err := hex.DecodeString(suffix)
	return kind == v1alpha1.SourceSecret && found && err == nil && len(hash) == packedHashBytes
}

// Pinned reports whether a Release's manifests can change only with its spec: each is inline, or packed.
func Pinned(r *v1alpha1.Release) bool {
	for _, from := range r.Spec.Manifests.From {
		if !IsPacked(r.Name, from) {
			return false
		}
	}
	return true
}
