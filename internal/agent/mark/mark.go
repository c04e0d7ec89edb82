// Package mark defines the labels and annotations that Slipway puts on objects in a member. They are a stored format.
package mark

import (
	"encoding/base64"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"slipway.dev/slipway/internal/payload"
)

// Annotations.
const (
	// Applied is the digest of what was last applied.
	Applied = "slipway.dev/applied"
	// Self is a workload's own namespace and name. A copy that someone has made of it has another's.
	Self = "slipway.dev/self"
	// Intent is the intent hash that a workload carries.
	Intent = "slipway.dev/intent"
	// Template is the pod template as it was applied when the workload took that hash. It is applied again
	// unchanged for as long as the hash stays, so that neither an upgrade nor a repair restarts a pod.
	Template = "slipway.dev/pod-template"
	// CellOf, on a secondary Deployment, names the primary. Canary says that its pods are extra.
	CellOf = "slipway.dev/cell-of"
	Canary = "slipway.dev/canary"
	// HandOver, on the primary Deployment, holds the hash of the pods that it is taking over.
	HandOver = "slipway.dev/hand-over"
	// Share is the ordered count of a workload whose real count is someone else's.
	Share = "slipway.dev/share"
	// Attempt is the attempt that a Job ran in.
	Attempt = "slipway.dev/attempt"
	// Check, on a Job that a check runs, identifies the measurement.
	Check = "slipway.dev/check"
	// LeftBy names the Holder that left an object behind.
	LeftBy = "slipway.dev/left-by"
)

// maxPlainTemplate is the size above which a pinned template is gzipped, since annotations are limited in size.
const maxPlainTemplate = 4096

// Set sets an annotation, or with an empty value removes it. It replaces the object's map, which others may share.
func Set(obj metav1.Object, key, value string) {
	annotations := make(map[string]string, len(obj.GetAnnotations())+1)
	maps.Copy(annotations, obj.GetAnnotations())
	annotations[key] = value
	if value == "" {
		delete(annotations, key)
	}
	obj.SetAnnotations(annotations)
}

// HashOf returns the intent hash that a workload carries, or "unknown".
func HashOf(obj metav1.Object) string {
	if hash := obj.GetAnnotations()[Intent]; ValidHash(hash) {
		return hash
	}
	return "unknown"
}

// ValidHash reports whether a hash is fit for a report, and for part of a name.
func ValidHash(hash string) bool {
	for _, r := range hash {
		if r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') {
			return false
		}
	}
	return hash != "" && len(hash) <= 32
}

// Pin encodes a pod template for the annotation Template.
func Pin(template map[string]any) (string, error) {
	data, err := json.Marshal(template)
	if err != nil {
		return "", fmt.Errorf("encoding the pod template: %w", err)
	}
	if len(data) <= maxPlainTemplate {
		return string(data), nil
	}
	return base64.StdEncoding.EncodeToString(payload.Compress(data)), nil
}

// Pinned is the inverse of Pin. It returns nil if the workload has no readable mark.
func Pinned(obj metav1.Object) map[string]any {
	data := []byte(obj.GetAnnotations()[Template])
	if zipped, err := base64.StdEncoding.DecodeString(string(data)); err == nil {
		data, _ = payload.Decompress(zipped)
	}
	var template map[string]any
	if json.Unmarshal(data, &template) != nil {
		return nil
	}
	return template
}
