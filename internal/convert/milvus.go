package convert

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/object"
)

const (
	milvusAPIGroup = "milvus.io"
	// These are the defaults of milvus-operator 1.3.8.
	milvusImage     = "milvusdb/milvus:v2.6.11"
	milvusToolImage = "milvusdb/milvus-operator:v1.3.8"
)

// milvus is one Milvus resource, with what the operator's defaults make of it.
type milvus struct {
	source
	spec milvusSpec
	// others are the objects of the input that are passed on.
	others []manifest.Object
	// modern is true from Milvus 2.6 on, which has other components.
	modern bool
	// rolling says that a new pod may start before the old one of a coordinator stops.
	rolling bool
}

func fromMilvus(c *conversion, objects []manifest.Object) (rest []manifest.Object) {
	var sources []source
	for _, o := range objects {
		s := source{Object: o, c: c}
		switch kind := o.GroupVersionKind(); {
		case kind.Group != milvusAPIGroup:
			rest = append(rest, o)
		case kind.Kind == "MilvusUpgrade":
			s.refuse("kind", "migrates metadata once, which only the operator can do: let it finish, and import the Milvus")
		case kind.Kind != "Milvus" || kind.Version != "v1beta1":
			s.refuse("apiVersion", "only a Milvus of milvus.io/v1beta1 is converted: "+
				"`kubectl get milvuses.v1beta1.milvus.io %s -o yaml` prints one", o.GetName())
		default:
			sources = append(sources, s)
		}
	}
	before := len(c.Objects)
	for _, s := range sources {
		if spec, ok := decode[milvusSpec](s); ok {
			m := &milvus{source: s, spec: spec, others: rest}
			m.convert()
		}
	}
	// Shared settings are read once for each component.
	c.problems = lastOfEach(c.problems, manifest.Error.Error)
	// Objects beside a Release are its manifests, so they cannot stand beside two.
	if releases := len(sources); releases > 0 && before > 0 || releases > 1 && len(rest)+len(c.Objects) > releases {
		sources[releases-1].refuse("metadata.name", "each Milvus becomes a Release, and the input's other objects or "+
			"credentials can belong to only one: import this one by itself")
	}
	return rest
}

func (m *milvus) convert() {
	before := len(m.c.problems)
	if m.complete(); len(m.c.problems) > before {
		return
	}
	release := &v1alpha1.Release{TypeMeta: typeMeta("Release"), ObjectMeta: m.meta(milvusAPIGroup + "/")}
	release.Namespace = m.c.namespace
	release.Spec = v1alpha1.ReleaseSpec{
		Namespace:  m.GetNamespace(),
		NamePrefix: m.serviceName() + "-",
		// A copy in each member would be several instances that write to one etcd and one bucket.
		Placement: v1alpha1.Placement{MaxMembers: new(int32(1)), Failover: v1alpha1.Failover{Policy: v1alpha1.FailoverNever}},
	}
	m.became("", release, "")

	servers := m.servers()
	config := m.config(servers)
	roles := m.roles()
	credentials := &milvusCredentials{source: m.source, secret: m.serviceName() + "-env"}
	pods := milvusPodBuilder{milvus: m, servers: servers, config: config, credentials: credentials}
	for _, w := range m.workloads(roles) {
		m.became(w.path(), release, index("spec.components", len(release.Spec.Components)))
		pods.add(&release.Spec, w)
	}
	shareSettings(&release.Spec, pods.shared())
	m.setUpdates(&release.Spec)

	m.c.Objects = append(m.c.Objects, release)
	for _, o := range slices.Concat(config.objects(), credentials.objects(), m.objects(servers)) {
		m.add(release, o)
	}
	m.c.advise("before you apply, set spec.placement.selector to the member that has Milvus's dependencies and data, " +
		"as in {matchLabels: {slipway.dev/member: NAME}}: without it, Milvus may start in another member, " +
		"on a new, empty claim. The Release runs in one member and does not fail over")
	m.c.advise("a Milvus that the operator runs cannot be adopted, as its Deployments have other selectors: " +
		"keep its dependencies and claims, delete it, and apply to that same member with --adopt")
}

// complete checks what the operator's schema would, and fills in the defaults that everything else depends on.
func (m *milvus) complete() {
	c, d := &m.spec.Components, &m.spec.Dependencies
	if invalid := validation.IsDNS1035Label(m.serviceName() + "-x"); len(invalid) > 0 {
		m.refuse("metadata.name", "starts the names of a Service and of Deployments, so it needs a letter first, "+
			"only a-z, 0-9 and dashes, and at most 54 characters")
	}
	m.choose("spec.mode", &m.spec.Mode, "standalone", "cluster")
	m.choose("spec.components.imageUpdateMode", &c.ImageUpdateMode, "rollingUpgrade", "rollingDowngrade", "all", "force")
	m.choose("spec.components.targetPortType", &c.TargetPortType, "string", "integer")
	m.choose("spec.dependencies.storage.type", &d.Storage.Type, "MinIO", "S3", "Azure")
	if !slices.Contains([]int{0, 2, 3}, c.RollingMode) {
		m.refuse("spec.components.rollingMode", "must be 2 or 3")
	}
	if c.Image == "" {
		c.Image = milvusImage
		m.c.advise("%s names no image, so it gets %s: for one that runs already, import what kubectl get prints",
			m.Object, milvusImage)
	}
	m.modern = m.isModern()

	queue := "rocksmq"
	if m.clustered() {
		queue = "pulsar"
	} else if m.modern {
		queue = "woodpecker"
	}
	d.MsgStreamType = cmp.Or(d.MsgStreamType, queue)
	m.choose("spec.dependencies.msgStreamType", &d.MsgStreamType,
		"pulsar", "kafka", "woodpecker", "rocksmq", "natsmq", "custom")

	m.rolling = c.EnableRollingUpdate == nil || *c.EnableRollingUpdate
	if !m.clustered() && (d.MsgStreamType == "rocksmq" || d.MsgStreamType == "natsmq") {
		if m.rolling && c.EnableRollingUpdate != nil {
			m.lose("spec.components.enableRollingUpdate", "two pods cannot share %s, so it is off, as under the operator",
				d.MsgStreamType)
		}
		m.rolling = false
	}
}

// choose refuses a value that is none of some, and gives an empty one the first of them.
func (m *milvus) choose(field string, value *string, allowed ...string) {
	*value = cmp.Or(*value, allowed[0])
	if !slices.Contains(allowed, *value) {
		m.refuse(field, "must be one of %s", strings.Join(allowed, ", "))
	}
}

func (m *milvus) clustered() bool { return m.spec.Mode == "cluster" }

func (m *milvus) serviceName() string { return m.GetName() + "-milvus" }

// labels are on all that belongs to the instance.
func (m *milvus) labels() map[string]string {
	return map[string]string{"app.kubernetes.io/instance": m.GetName(), "app.kubernetes.io/name": "milvus"}
}

// podSelector picks the instance's pods. Their usual label for that follows the Release, which may be renamed.
func (m *milvus) podSelector() map[string]string {
	return map[string]string{"milvus.io/instance": m.GetName()}
}

// find returns an object of the input that will be in the instance's namespace, or nil.
func (m *milvus) find(match func(*unstructured.Unstructured) bool) *unstructured.Unstructured {
	for _, o := range m.others {
		if (o.GetNamespace() == "" || o.GetNamespace() == m.GetNamespace()) && match(o.Unstructured) {
			return o.Unstructured
		}
	}
	return nil
}

// add puts an object into the Release, or beside it if it is a Secret: all who may read a Release see its spec.
func (m *milvus) add(release *v1alpha1.Release, typed runtime.Object) {
	content, err := object.Convert[map[string]any](typed)
	object.DropNulls(content)
	delete(content, "status")
	o := &unstructured.Unstructured{Object: content}
	if err == nil && o.GetKind() == "Secret" {
		m.c.Objects = append(m.c.Objects, o)
		m.c.advise("the output has credentials, in the Secret %s: keep it out of version control", o.GetName())
		return
	}
	var raw []byte
	if err == nil {
		raw, err = json.Marshal(content)
	}
	if err != nil {
		m.refuse("spec", "%v", err)
	}
	release.Spec.Manifests.Inline = append(release.Spec.Manifests.Inline, runtime.RawExtension{Raw: raw})
}

func coreType(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }
