package convert

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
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

type kusciaDeployment struct {
	Initiator   string        `json:"initiator"`
	InputConfig string        `json:"inputConfig"`
	Parties     []kusciaParty `json:"parties"`
}

type kusciaParty struct {
	DomainID          string `json:"domainID"`
	AppImageRef       string `json:"appImageRef"`
	Role              string `json:"role"`
	ServiceNamePrefix string `json:"serviceNamePrefix"`
	Template          struct {
		Replicas *int32                     `json:"replicas"`
		Strategy *appsv1.DeploymentStrategy `json:"strategy"`
		Spec     kusciaPod                  `json:"spec"`
	} `json:"template"`
}

type kusciaDomain struct {
	Role               string   `json:"role"`
	InterConnProtocols []string `json:"interConnProtocols"`
	Cert               string   `json:"cert"`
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
			byKind[gvk.Kind] = append(byKind[gvk.Kind], s)
		default:
			s.lose("", "this kind has no counterpart")
		}
	}
	k := kuscia{conversion: c, images: map[string]*image{}}
	for _, s := range byKind["AppImage"] {
		k.images[s.GetName()] = readImage(s)
	}
	for _, s := range byKind["KusciaDeployment"] {
		k.readDeployment(s)
	}
	for _, s := range byKind["Domain"] {
		k.addDomain(s)
	}
	for _, name := range slices.Sorted(maps.Keys(k.images)) {
		k.addTemplates(k.images[name].template)
	}
	for _, r := range k.releases {
		c.Objects = append(c.Objects, r)
		k.adviseOn(r, byKind["Domain"])
	}
	return rest
}

// addTemplates copies a Template into the namespace of each Release that uses it. An AppImage is cluster-scoped.
func (k *kuscia) addTemplates(t *v1alpha1.Template) {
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
		k.Objects = append(k.Objects, own)
	}
}

func (k *kuscia) readDeployment(s source) {
	from, ok := decode[kusciaDeployment](s)
	if !ok {
		return
	}
	checkDomainName(s, "spec.initiator", from.Initiator)
	if len(from.Parties) == 0 {
		s.refuse("spec.parties", "is empty")
	}
	r := &v1alpha1.Release{
		TypeMeta: typeMeta("Release"), ObjectMeta: s.meta(kusciaPrefix, kusciaAppType),
		Spec: v1alpha1.ReleaseSpec{Input: from.InputConfig, AppType: s.GetLabels()[kusciaAppType]},
	}
	r.Namespace = from.Initiator
	if s.GetNamespace() != "" && s.GetNamespace() != r.Namespace {
		s.lose("metadata.namespace", "a Release is in its initiator's namespace, %s", r.Namespace)
	}
	taken := map[[2]string]bool{}
	for i, party := range from.Parties {
		path := index("spec.parties", i)
		c := k.readParty(s, path, party)
		if taken[[2]string{c.Domain, c.Name}] {
			s.refuse(path, "an earlier party in %s is also named %s: give it another role or serviceNamePrefix",
				c.Domain, c.Name)
		}
		taken[[2]string{c.Domain, c.Name}] = true
		// Component names must be unique, but applications expect the same Service name in every domain. So rename
		// the component and keep the workload's name.
		name := c.Name
		for slices.ContainsFunc(r.Spec.Components, func(e v1alpha1.Component) bool { return e.Name == c.Name }) {
			c.Name = c.Name + "-" + c.Domain
			c.Workload = &v1alpha1.WorkloadReference{Name: name}
		}
		r.Spec.Components = append(r.Spec.Components, c)
	}
	k.releases = append(k.releases, r)
}

func checkDomainName(s source, field, name string) {
	if name == "" {
		s.refuse(field, "is missing")
	} else if problems := validation.IsDNS1123Label(name); len(problems) > 0 {
		s.refuse(field, "%q cannot name a Domain: %s", name, strings.Join(problems, "; "))
	}
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func (k *kuscia) readParty(s source, path string, party kusciaParty) v1alpha1.Component {
	checkDomainName(s, path+".domainID", party.DomainID)
	if party.AppImageRef == "" {
		s.refuse(path+".appImageRef", "is missing")
	}
	name := cmp.Or(party.ServiceNamePrefix, s.GetName()+"-"+party.Role)
	name = strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "-")
	if name == "" || name[0] < 'a' {
		name = "svc-" + name
	}
	if len(validation.IsDNS1035Label(name)) > 0 {
		s.refuse(path,
			"%q cannot name the party's Deployment and Services: give it a serviceNamePrefix of at most 63 characters",
			name)
	}
	c := v1alpha1.Component{
		Name: name, Domain: party.DomainID, Replicas: party.Template.Replicas,
		Template: &v1alpha1.TemplateReference{Name: party.AppImageRef, Role: party.Role},
	}
	path += ".template.spec"
	containers := party.Template.Spec.Containers
	for i, container := range containers {
		if len(container.Ports) > 0 {
			s.lose(index(path+".containers", i)+".ports", "belong in the Template")
		}
		if len(container.ConfigVolumeMounts) > 0 {
			s.lose(index(path+".containers", i)+".configVolumeMounts", "belong in the Template")
		}
	}
	names, known := k.images[party.AppImageRef].containersFor(party.Role)
	if !known && len(containers) > 0 {
		k.advise("the input has no AppImage %s with the role %q, so the container %s of %s is taken to be the main one",
			party.AppImageRef, party.Role, containers[0].Name, s.Object)
		for _, container := range containers {
			names = append(names, container.Name)
		}
	}
	c.PodSettings = party.Template.Spec.settings(s, path, names)
	c.Strategy = party.Template.Strategy
	if c.Strategy != nil && c.Strategy.RollingUpdate != nil {
		// The budget is what bounds an update that Slipway carries out.
		c.Budget = v1alpha1.Budget{
			MaxUnavailable: c.Strategy.RollingUpdate.MaxUnavailable,
			MaxSurge:       c.Strategy.RollingUpdate.MaxSurge,
		}
	}
	return c
}

func (k *kuscia) addDomain(s source) {
	from, ok := decode[kusciaDomain](s)
	if !ok {
		return
	}
	checkDomainName(s, "metadata.name", s.GetName())
	d := &v1alpha1.Domain{
		TypeMeta: typeMeta("Domain"), ObjectMeta: s.meta(kusciaPrefix),
		Spec: v1alpha1.DomainSpec{Role: v1alpha1.DomainOwn, Protocols: unique(from.InterConnProtocols)},
	}
	switch from.Role {
	case "":
	case "partner":
		d.Spec.Role = v1alpha1.DomainPartner
	default:
		s.refuse("spec.role", "must be partner, or left out")
	}
	if from.Cert != "" {
		s.lose("spec.cert", "a Domain's gateway authenticates callers")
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

// unique drops repeats, and keeps the order.
func unique[T comparable](items []T) (kept []T) {
	for _, item := range items {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}
