package generate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/policy"
	"slipway.dev/slipway/internal/spelling"
)

// partyBuilder adds a Template's ports, variables and config to a party's settings, and makes its objects.
type partyBuilder struct {
	component componentBuilder
	party     Party
	template  *v1alpha1.Template
	pod       *v1alpha1.PodTemplate
	// ports are sorted by name, and have their defaults and numbers filled in.
	ports   []v1alpha1.TemplatePort
	members []string
	// everywhere is false if placement may leave some of its members without its pods.
	everywhere bool
	gateway    *v1alpha1.DomainGateway
}

// newPartyBuilder settles all that a party's peers need to know of it. It returns nil if there is no pod template.
func newPartyBuilder(in Input, e Entry, around Surroundings, errs *object.Errors) *partyBuilder {
	e.Domain = cmp.Or(e.Domain, in.ReleaseNamespace)
	ref := PartyRef(e.Component)
	p := &partyBuilder{
		component: componentBuilder{entry: e, name: ref.Name, namespace: e.Domain, release: in.Release, errs: errs},
		party:     Party{Ref: ref},
		template:  around.Templates[e.Template.Name],
		members:   around.Members[e.Name],
		gateway:   around.Gateways[e.Domain],
	}
	if w := ptr.Deref(e.Workload, v1alpha1.WorkloadReference{}); w.Kind != "" || w.Namespace != "" {
		p.component.refuse("workload", "a party is a Deployment in its Domain's namespace: set only the name")
	}
	if invalid := validation.IsDNS1035Label(ref.Name); len(invalid) > 0 {
		p.refuse("%q also names the party's container and Services: %s", ref.Name, strings.Join(invalid, "; "))
	}
	if p.template == nil {
		p.component.refuse("template.name",
			"there is no Template %s in the namespace %s", e.Template.Name, in.ReleaseNamespace)
		return nil
	}
	p.pod = ChoosePod(p.template, p.role())
	if p.pod == nil {
		var roles []string
		for _, pod := range p.template.Spec.Pods {
			roles = append(roles, pod.Roles...)
		}
		p.component.refuse("template.role", "the Template %s has no pod template for the role %q%s",
			p.template.Name, p.role(), spelling.Hint(p.role(), roles))
		return nil
	}

	placement := policy.Placement(e.Placement, in.Spec.Placement)
	limited := *placement.MaxMembers != 0 && int(*placement.MaxMembers) < len(p.members)
	p.everywhere = len(p.members) <= 1 || placement.Mode == v1alpha1.PlacementCopy && !limited
	p.mergeSettings(in.Spec.Defaults)
	p.assignPorts(FindParty(around.Previous, ref).Allocated)
	return p
}

func (p *partyBuilder) name() string   { return p.component.entry.Name }
func (p *partyBuilder) domain() string { return p.party.Ref.Namespace }
func (p *partyBuilder) role() string   { return p.component.entry.Template.Role }

// refuse reports an error in the party's entry.
func (p *partyBuilder) refuse(format string, args ...any) {
	p.component.errs.AddField(p.component.entry.Path, format, args...)
}

// refuseTemplate reports an error in the party's pod template.
func (p *partyBuilder) refuseTemplate(format string, args ...any) {
	p.component.refuse("template",
		"Template %s, pod template %s: %s", p.template.Name, p.pod.Name, fmt.Sprintf(format, args...))
}

// build makes the party's objects, and adds them to the existing ones.
func (p *partyBuilder) build(spec *v1alpha1.ReleaseSpec, parties []*partyBuilder, existing object.Set) Workload {
	variables := p.variables(spec, parties)
	p.addVariables(variables)
	p.mountTemplates()
	if len(p.party.Templates) > 0 {
		p.party.Variables = variables
	}
	if spec.AppType != "" {
		labels := map[string]string{v1alpha1.LabelAppType: spec.AppType}
		maps.Copy(labels, p.component.settings.PodLabels)
		p.component.settings.PodLabels = labels
	}
	p.addNetwork(parties)

	w := p.component.build(existing)
	for _, o := range w.Objects {
		if payload.IsWorkload(o) && p.pod.Replicas != nil {
			object.EnsureMap(o.Object, "spec")["replicas"] = int64(*p.pod.Replicas)
		}
		id := object.CanonicalID(o)
		if existing[id] != nil {
			p.refuse("generates %s, which the Release has already", id)
		}
		existing[id] = o
		p.party.Objects = append(p.party.Objects, id.Path())
	}
	slices.Sort(p.party.Objects)
	w.Party = &p.party
	return w
}

func (p *partyBuilder) mergeSettings(defaults v1alpha1.PodSettings) {
	const noService = "a party's Services come from the scopes of its Template's ports"
	if p.component.entry.Service != nil {
		p.component.refuse("service", noService)
	}
	if p.pod.Settings.Service != nil {
		p.refuseTemplate("settings.service: " + noService)
	}
	image := p.template.Spec.Image
	if digest := p.template.Spec.Digest; digest != "" {
		image += "@" + digest
	}
	settings, err := mergeLayers([]layer{
		{settings: v1alpha1.PodSettings{AutomountServiceAccountToken: new(false)}},
		{path: "spec.defaults", settings: defaults},
		{settings: v1alpha1.PodSettings{Image: image}},
		{path: p.component.entry.Path + ".template", template: p.template.Name, settings: p.inherited()},
		{path: p.component.entry.Path, settings: p.component.entry.PodSettings},
	}, p.component.errs)
	if err != nil {
		p.refuse("%v", err)
	}
	settings.Service = &v1alpha1.ServiceSettings{Type: v1alpha1.ServiceNone}
	p.component.settings = settings
	for _, c := range p.otherContainers() {
		c.Image = cmp.Or(c.Image, image)
	}
}

// inherited returns the pod template's settings, less those that the party replaces.
func (p *partyBuilder) inherited() v1alpha1.PodSettings {
	own, base := p.component.entry, p.pod.Settings.DeepCopy()
	if slices.Contains(own.Template.Replace, v1alpha1.ReplaceAffinity) && own.Affinity != nil {
		base.Affinity = nil
	}
	if !slices.Contains(own.Template.Replace, v1alpha1.ReplaceResources) {
		return *base
	}
	replace := func(inherited *corev1.ResourceList, by corev1.ResourceList) {
		if len(by) > 0 {
			*inherited = by
		}
	}
	if own.Resources != nil && base.Resources != nil {
		replace(&base.Resources.Requests, own.Resources.Requests)
		replace(&base.Resources.Limits, own.Resources.Limits)
	}
	for _, sidecar := range slices.Concat(own.Sidecars, own.InitContainers) {
		for _, c := range otherContainers(base) {
			if c.Name == sidecar.Name {
				replace(&c.Resources.Requests, sidecar.Resources.Requests)
				replace(&c.Resources.Limits, sidecar.Resources.Limits)
			}
		}
	}
	return *base
}

// otherContainers returns the sidecars and init containers.
func (p *partyBuilder) otherContainers() []*corev1.Container {
	return otherContainers(&p.component.settings)
}

func otherContainers(settings *v1alpha1.PodSettings) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{settings.Sidecars, settings.InitContainers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// container returns the lists of a container that a Template adds to. The main one has no name.
func (p *partyBuilder) container(name string) (*[]corev1.ContainerPort, *[]corev1.VolumeMount) {
	var names []string
	for _, c := range p.otherContainers() {
		if c.Name == name {
			return &c.Ports, &c.VolumeMounts
		}
		names = append(names, c.Name)
	}
	if name != "" {
		p.refuseTemplate("there is no sidecar or init container named %q%s", name, spelling.Hint(name, names))
	}
	return &p.component.settings.Ports, &p.component.settings.VolumeMounts
}
