package convert

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
)

const (
	kusciaGroup   = "kuscia.secretflow"
	kusciaPrefix  = kusciaGroup + "/"
	kusciaAppType = kusciaPrefix + "app-type"
)

type kusciaDomain struct {
	Role               string   `json:"role"`
	InterConnProtocols []string `json:"interConnProtocols"`
	ResourceQuota      struct {
		PodMaxCount *int64 `json:"podMaxCount"`
	} `json:"resourceQuota"`
}

// kuscia converts the objects of one input together, since each kind says something about the others.
type kuscia struct {
	*conversion
	images   map[string]*image
	releases []*v1alpha1.Release
}

func fromKuscia(c *conversion, objects []manifest.Object) (rest []manifest.Object) {
	byKind := map[string][]source{}
	for _, o := range objects {
		switch gvk, s := o.GroupVersionKind(), (source{o, c}); {
		case gvk.Group != kusciaGroup:
			rest = append(rest, o)
		case slices.Contains([]string{"AppImage", "KusciaDeployment", "Domain"}, gvk.Kind):
			s.expectVersion("v1alpha1")
			byKind[gvk.Kind] = append(byKind[gvk.Kind], s)
		default:
			s.lose("", "this kind has no counterpart")
		}
	}
	k := kuscia{conversion: c, images: map[string]*image{}}
	for _, s := range byKind["AppImage"] {
		if k.images[s.GetName()] != nil {
			s.refuse("metadata.name", "an earlier AppImage has this name too")
		}
		k.images[s.GetName()] = readImage(s)
	}
	for _, s := range byKind["KusciaDeployment"] {
		k.readDeployment(s)
	}
	for _, s := range byKind["Domain"] {
		k.addDomain(s)
	}
	for _, name := range slices.Sorted(maps.Keys(k.images)) {
		k.addTemplates(k.images[name])
	}
	for _, r := range k.releases {
		c.Objects = append(c.Objects, r)
		k.adviseOn(r, byKind["Domain"])
		k.adviseOnManifests(r, rest)
	}
	return rest
}

// addTemplates copies a Template into the namespace of each Release that uses it. An AppImage is cluster-scoped.
func (k *kuscia) addTemplates(from *image) {
	t := from.template
	var namespaces []string
	for _, r := range k.releases {
		if slices.Contains(r.TemplateNames(), t.Name) && !slices.Contains(namespaces, r.Namespace) {
			namespaces = append(namespaces, r.Namespace)
		}
	}
	if len(namespaces) == 0 {
		namespaces = []string{k.namespace}
	}
	for _, namespace := range namespaces {
		own := t.DeepCopy()
		own.Namespace = namespace
		from.became("", own, "")
		for i := range own.Spec.Pods {
			from.became(index("spec.deployTemplates", i), own, index("spec.pods", i))
		}
		k.Objects = append(k.Objects, own)
	}
}

func checkDomainName(s source, field, name string) {
	if name == "" {
		s.refuse(field, "is missing")
	} else if v1alpha1.IsReservedNamespace(name) || len(validation.IsDNS1123Label(name)) > 0 {
		s.refuse(field, "%q cannot name a Domain, which takes a DNS label that Kubernetes and Slipway do not use", name)
	}
}

// kusciaMeta is meta for Kuscia, whose keys also have prefixes such as config-data.kuscia.secretflow.
func (s source) kusciaMeta(handled ...string) metav1.ObjectMeta {
	return s.metaWithout(func(key string) bool { return strings.Contains(key, kusciaPrefix) }, handled...)
}

func (k *kuscia) addDomain(s source) {
	from, ok := decode[kusciaDomain](s,
		reason{"cert", "a Domain's gateway authenticates callers"},
		reason{"authCenter", "a member's agent has a credential of its own"},
	)
	if !ok {
		return
	}
	checkDomainName(s, "metadata.name", s.GetName())
	d := &v1alpha1.Domain{
		TypeMeta: typeMeta("Domain"), ObjectMeta: s.kusciaMeta(),
		Spec: v1alpha1.DomainSpec{Role: v1alpha1.DomainOwn, Protocols: unique(from.InterConnProtocols)},
	}
	switch from.Role {
	case "":
	case "partner":
		d.Spec.Role = v1alpha1.DomainPartner
	default:
		s.refuse("spec.role", "must be partner, or left out")
	}
	if pods := from.ResourceQuota.PodMaxCount; pods != nil && d.Spec.Role == v1alpha1.DomainPartner {
		s.lose("spec.resourceQuota.podMaxCount", "a partner sets its own quota, in its own cluster")
	} else if pods != nil {
		d.Spec.Quota = corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(*pods, resource.DecimalSI)}
	}
	for _, r := range k.releases {
		inDomain := func(c v1alpha1.Component) bool { return c.Domain == d.Name }
		if r.Namespace != d.Name && slices.ContainsFunc(r.Parties(), inDomain) {
			d.Spec.Initiators = unique(append(d.Spec.Initiators, v1alpha1.Initiator{Domain: r.Namespace}))
		}
	}
	k.Objects = append(k.Objects, d)
	s.became("", d, "")
	k.advise("the Domain %s needs members (spec.members, or `slipway join --owner %[1]s`), "+
		"and spec.gateway if parties in other members call it", d.Name)
}

// adviseOn names what a Release needs and the input does not have.
func (k *kuscia) adviseOn(r *v1alpha1.Release, domains []source) {
	given := func(name string) bool {
		return slices.ContainsFunc(domains, func(s source) bool { return s.GetName() == name })
	}
	if !given(r.Namespace) {
		k.advise("the hub needs a Domain %s", r.Namespace)
	}
	for _, c := range r.Parties() {
		if c.Domain != r.Namespace && !given(c.Domain) {
			k.advise("the hub needs a Domain %s that lists %s in spec.initiators", c.Domain, r.Namespace)
		}
		if k.images[c.Template.Name] == nil {
			k.advise("the hub needs a Template %s in the namespace %s: import its AppImage too",
				c.Template.Name, r.Namespace)
			k.assume(&v1alpha1.Template{
				ObjectMeta: metav1.ObjectMeta{Name: c.Template.Name},
				Spec:       v1alpha1.TemplateSpec{Image: "absent", Pods: []v1alpha1.PodTemplate{{Name: "absent"}}},
			})
		}
	}
}

// adviseOnManifests names the objects that are meant for another party, and will not reach it.
func (k *kuscia) adviseOnManifests(r *v1alpha1.Release, manifests []manifest.Object) {
	for _, o := range manifests {
		inItsDomain := func(c v1alpha1.Component) bool { return c.Domain == o.GetNamespace() }
		if o.GetNamespace() != r.Namespace && slices.ContainsFunc(r.Parties(), inItsDomain) {
			k.advise("a Release's manifests go to its initiator's members alone: take %s out, and have %s apply it",
				o, o.GetNamespace())
		}
	}
}

// unique drops repeats, and keeps the order.
func unique[T comparable](items []T) (kept []T) {
	for _, item := range items {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}
