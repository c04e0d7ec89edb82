package store

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/heartbeat"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/release"
	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/bundle"
)

// Fields that the cache is indexed by.
const (
	// ByWorkName finds Works, and a Release's Approvals and blobs by the name of its Works.
	ByWorkName = "work"
	// ByProposal finds, by that name, the Works that propose a Release's next revision to members' owners.
	ByProposal = "proposal"
	// ByInput finds, by InputKey, the Releases that read a Secret, a ConfigMap, a Template, a party's Domain or another Release.
	ByInput = "input"
	// ByBundle finds the Secrets of a Release's bundles, by its name.
	ByBundle = "bundle"
	// ByCluster finds the Members that claim a cluster's identity.
	ByCluster = "cluster"
)

// Index is one index of the cache.
type Index struct {
	Object client.Object
	Field  string
	Keys   client.IndexerFunc
}

// Indexes returns those that the controllers rely on.
func Indexes() []Index {
	one := func(key func(client.Object) string) client.IndexerFunc {
		return func(obj client.Object) []string {
			if k := key(obj); k != "" {
				return []string{k}
			}
			return nil
		}
	}
	return []Index{
		{&v1alpha1.Work{}, ByWorkName, one(client.Object.GetName)},
		{&v1alpha1.Work{}, ByProposal, one(proposedFor)},
		{&v1alpha1.Approval{}, ByWorkName, one(ApprovalOwner)},
		{Metadata("Secret"), ByWorkName, one(BlobOwner)},
		{Metadata("Secret"), ByBundle, one(bundleOwner)},
		{&v1alpha1.Release{}, ByInput, inputsOf},
		{&v1alpha1.Member{}, ByCluster, one(clusterOf)},
	}
}

// InputKey is the key of an object under ByInput.
func InputKey(kind, name string) string { return kind + "/" + name }

func inputsOf(obj client.Object) []string {
	r, ok := obj.(*v1alpha1.Release)
	if !ok {
		return nil
	}
	var keys []string
	for _, c := range r.Parties() {
		keys = append(keys, InputKey("Template", c.Template.Name), InputKey("Domain", c.Domain))
	}
	for _, from := range r.Spec.Manifests.From {
		if !source.IsGathered(from) {
			keys = append(keys, InputKey(source.Ref(from)))
		}
	}
	for _, input := range source.Inputs(r) {
		keys = append(keys, InputKey(input.Kind, input.Name))
	}
	for _, name := range source.CredentialsOf(r) {
		keys = append(keys, InputKey(v1alpha1.SourceSecret, name))
	}
	for _, other := range append(release.Follows(r), release.DependsOn(r)...) {
		keys = append(keys, releaseKey(other.Namespace, other.Name))
	}
	return keys
}

func releaseKey(namespace, name string) string {
	return InputKey("Release", v1alpha1.WorkName(namespace, name))
}

func bundleOwner(obj client.Object) string { return obj.GetLabels()[bundle.LabelOf] }

func clusterOf(obj client.Object) string {
	if m, ok := obj.(*v1alpha1.Member); ok {
		return heartbeat.ClusterOf(m)
	}
	return ""
}

func proposedFor(obj client.Object) string {
	if w, ok := obj.(*v1alpha1.Work); ok {
		return w.Spec.For
	}
	return ""
}

// WorkOwner returns the Work name of the Release that a Work or a proposal belongs to, or "" for a Domain's Work.
func WorkOwner(obj client.Object) string {
	if strings.Contains(obj.GetName(), ".") {
		return obj.GetName()
	}
	return proposedFor(obj)
}

// ApprovalOwner returns the Work name of the Release that an Approval is for.
func ApprovalOwner(obj client.Object) string {
	if a, ok := obj.(*v1alpha1.Approval); ok {
		return v1alpha1.WorkName(a.Namespace, a.Spec.Release)
	}
	return ""
}

// BlobOwner returns the Work name of the Release of a Secret that the hub has written, or "". Only the hub's own
// namespaces count, since anyone can label a Secret in theirs.
func BlobOwner(obj client.Object) string {
	labels := obj.GetLabels()
	if labels[payload.LabelBlob] == "" || (obj.GetNamespace() != v1alpha1.SystemNamespace && MemberOf(obj) == "") {
		return ""
	}
	return v1alpha1.WorkName(labels[v1alpha1.LabelReleaseNamespace], labels[v1alpha1.LabelRelease])
}

// MemberOf returns the member in whose namespace an object is, or "".
func MemberOf(obj client.Object) string {
	if name, ok := strings.CutPrefix(obj.GetNamespace(), v1alpha1.MemberNamespacePrefix); ok {
		return name
	}
	return ""
}

// ReleaseOf is the inverse of v1alpha1.WorkName.
func ReleaseOf(work string) types.NamespacedName {
	namespace, name, _ := strings.Cut(work, ".")
	return types.NamespacedName{Namespace: namespace, Name: name}
}
