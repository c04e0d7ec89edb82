package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Manifests are ordinary Kubernetes objects.
type Manifests struct {
	// Inline holds objects in the Release itself. Put Secrets in `from` instead.
	// +listType=atomic
	Inline []runtime.RawExtension `json:"inline,omitempty"`

	// From lists the sources of the other objects.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:XValidation:rule="self.filter(f, has(f.objects)).size() <= 1",message="only one entry may have objects"
	From []ManifestSource `json:"from,omitempty"`

	// Substitute replaces ${member.name} and ${member.labels.KEY} in the objects' values, for each member.
	Substitute bool `json:"substitute,omitempty"`
}

// Objects returns the entry that takes plain objects from the hub, or nil.
func (m Manifests) Objects() *ObjectsSource {
	for _, from := range m.From {
		if from.Objects != nil {
			return from.Objects
		}
	}
	return nil
}

// ManifestSource is one source of objects.
// +kubebuilder:validation:XValidation:rule="[has(self.secret), has(self.configMap), has(self.chart), has(self.git), has(self.oci), has(self.release), has(self.objects)].filter(x, x).size() == 1",message="set one of secret, configMap, chart, git, oci, release and objects"
type ManifestSource struct {
	// Secret is in the Release's namespace, and must be of type slipway.dev/manifests. Each of its keys holds YAML or JSON,
	// gzipped if the key ends in `.gz`.
	Secret *LocalReference `json:"secret,omitempty"`
	// ConfigMap is like Secret, and suits manifests that hold nothing secret.
	ConfigMap *LocalReference `json:"configMap,omitempty"`
	// Chart is a Helm chart.
	Chart *ChartSource `json:"chart,omitempty"`
	// Git is a folder of a Git repository: plain files, a kustomization or a chart.
	Git *GitSource `json:"git,omitempty"`
	// OCI is a folder of an artifact in a registry: plain files, a kustomization or a chart.
	OCI *OCISource `json:"oci,omitempty"`
	// Release is what another Release in this namespace has completed.
	Release *ReleaseSource `json:"release,omitempty"`
	// Objects are ordinary objects in the Release's namespace on the hub. The Domain must have plainObjects.
	Objects *ObjectsSource `json:"objects,omitempty"`
}

// ChartSource is a chart in a repository, or one that `slipway apply` has stored.
// +kubebuilder:validation:XValidation:rule="has(self.repository) != has(self.packed)",message="set either repository or packed"
// +kubebuilder:validation:XValidation:rule="has(self.name) == has(self.repository)",message="repository and name go together"
// +kubebuilder:validation:XValidation:rule="!has(self.packed) || !(has(self.version) || has(self.interval))",message="a packed chart has no version or interval"
type ChartSource struct {
	// Repository is the URL of a chart repository, or oci:// and the place in a registry that the chart is under.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^(https?|oci)://[^@/]+(/.*)?$`
	Repository string `json:"repository,omitempty"`
	// Name is the chart's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-_.A-Za-z0-9]*$`
	Name string `json:"name,omitempty"`
	// Version is a version, or a range such as 1.4.x, of which the highest is taken. Default: the highest that is no
	// pre-release.
	// +kubebuilder:validation:MaxLength=256
	Version string `json:"version,omitempty"`
	// Packed names Secrets of type slipway.dev/manifests whose keys chart.tgz, joined, are the chart's archive.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	Packed []LocalReference `json:"packed,omitempty"`

	Connection    `json:",inline"`
	ChartSettings `json:",inline"`
}

// GitSource is a folder of a Git repository.
type GitSource struct {
	// URL is https://, http://, ssh:// or user@host:path. It holds no password.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^(https?://[^@/]+/.*|ssh://([^@:/]+@)?[^@/]+/.+|[^@:/]+@[^@:/]+:.+)$`
	URL string `json:"url"`
	// Ref is a branch, a tag, a commit's full hash, or a range of versions among the tags. Default: the default branch.
	// +kubebuilder:validation:MaxLength=256
	Ref string `json:"ref,omitempty"`
	// Path is the folder, or one file. Default: the top.
	// +kubebuilder:validation:MaxLength=1024
	Path string `json:"path,omitempty"`

	Connection    `json:",inline"`
	ChartSettings `json:",inline"`
}

// OCISource is a folder of an artifact.
type OCISource struct {
	// URL is oci:// and the repository, without a tag.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^oci://[^@/]+/[^@:]+$`
	URL string `json:"url"`
	// Ref is a tag, a digest, or a range of versions among the tags. Default: latest.
	// +kubebuilder:validation:MaxLength=256
	Ref string `json:"ref,omitempty"`
	// Path is the folder, or one file. Default: the top.
	// +kubebuilder:validation:MaxLength=1024
	Path string `json:"path,omitempty"`

	Connection    `json:",inline"`
	ChartSettings `json:",inline"`
}

// Connection says how a source is reached.
type Connection struct {
	// Secret holds credentials or a CA: username and password, bearerToken, .dockerconfigjson, ca.crt, tls.crt and tls.key
	// or, for SSH, identity and known_hosts.
	Secret *LocalReference `json:"secret,omitempty"`
	// Interval is how often the hub looks for a change, at least 1s. Default: 1m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	Interval *metav1.Duration `json:"interval,omitempty"`
	// PlainHTTP reaches a registry without TLS. One on loopback needs no such leave.
	PlainHTTP bool `json:"plainHTTP,omitempty"`
}

// ChartSettings say how a chart is rendered. A source that turns out to be no chart must have none.
type ChartSettings struct {
	// ReleaseName is the chart's .Release.Name. Default: the Release's name.
	// +kubebuilder:validation:MaxLength=53
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	ReleaseName string `json:"releaseName,omitempty"`
	// ValuesFrom are merged over the chart's own values, in order.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	ValuesFrom []ValuesSource `json:"valuesFrom,omitempty"`
	// Values are merged over those. All who may read the Release see them.
	Values *runtime.RawExtension `json:"values,omitempty"`
}

// ValuesSource is a Secret or a ConfigMap in the Release's namespace, with values under the key values.yaml.
// +kubebuilder:validation:XValidation:rule="has(self.secret) != has(self.configMap)",message="set either secret or configMap"
type ValuesSource struct {
	// Secret holds values that are hidden in statuses and diffs.
	Secret *LocalReference `json:"secret,omitempty"`
	// ConfigMap suits values that are not secret.
	ConfigMap *LocalReference `json:"configMap,omitempty"`
}

// ReleaseSource is the content of another Release: its sources and images, without its placement and overrides.
type ReleaseSource struct {
	// Name is that Release's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// Revision pins one of its completed revisions. Default: the one that completed last, followed from then on.
	// +kubebuilder:validation:MaxLength=64
	Revision string `json:"revision,omitempty"`
}

// ObjectsSource takes ordinary objects from the hub. One that has been taken stays the Release's until it is deleted.
type ObjectsSource struct {
	// Selector picks the objects by their labels. `{}` picks all but those that belong to the hub itself.
	Selector metav1.LabelSelector `json:"selector"`
	// Kinds adds to the built-in kinds that are taken, each as <Kind>.<group>. The hub's account needs a Role for them.
	// +listType=set
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[A-Z][A-Za-z0-9]*(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?){2,}$`
	Kinds []string `json:"kinds,omitempty"`
	// QuietPeriod is how long the objects must stay as they are before they make a revision. Default: 2s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	QuietPeriod *metav1.Duration `json:"quietPeriod,omitempty"`
}

// Image replaces an image wherever the manifests name it, as in a kustomization.
// +kubebuilder:validation:XValidation:rule="has(self.newName) || has(self.newTag) || has(self.digest)",message="set newName, newTag or digest"
type Image struct {
	// Name is the image as the manifests have it, without tag or digest.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^([^\s@/]+/)*[^\s@/:]+$`
	Name string `json:"name"`
	// NewName replaces the name.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^([^\s@/]+/)*[^\s@/:]+$`
	NewName string `json:"newName,omitempty"`
	// NewTag replaces the tag, and drops a digest unless one is given too.
	// +kubebuilder:validation:Pattern=`^\w[-.\w]{0,127}$`
	NewTag string `json:"newTag,omitempty"`
	// Digest replaces the digest, and drops a tag unless one is given too.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[a-z0-9]+:[a-f0-9]{32,}$`
	Digest string `json:"digest,omitempty"`
}

// ReleaseReference names a Release.
type ReleaseReference struct {
	// Namespace is its namespace. Default: that of the Release which names it.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`
	// Name is its name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
}

// Kinds of source.
const (
	SourceSecret    = "Secret"
	SourceConfigMap = "ConfigMap"
	SourceChart     = "Chart"
	SourceGit       = "Git"
	SourceOCI       = "OCI"
	SourceRelease   = "Release"
	SourceObjects   = "Objects"
)

// ObservedSource is a source, as the hub last saw it.
type ObservedSource struct {
	// Kind is Secret, ConfigMap, Chart, Git, OCI, Release or Objects.
	Kind string `json:"kind"`
	// Name is a name in the Release's namespace, a URL, the name of a packed chart, or the namespace that objects are in.
	Name string `json:"name"`
	// ResourceVersion is that of a Secret or a ConfigMap. It is empty if that does not exist.
	ResourceVersion string `json:"resourceVersion,omitempty"`
	// Version is the chart's version, or the branch or tag, that was chosen.
	Version string `json:"version,omitempty"`
	// Revision pins the content: a commit, a digest, or the revision of a Release.
	Revision string `json:"revision,omitempty"`
}
