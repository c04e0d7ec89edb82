package convert

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
)

const kusciaAffinityMode = kusciaPrefix + "affinity-mode"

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
		// Spec has what Kuscia reads of a party's pod. It takes all else from the AppImage.
		Spec struct {
			Affinity   *corev1.Affinity `json:"affinity"`
			Containers []partyContainer `json:"containers"`
		} `json:"spec"`
	} `json:"template"`
}

type partyContainer struct {
	Name      string          `json:"name"`
	Resources kusciaResources `json:"resources"`
}

func (k *kuscia) readDeployment(s source) {
	from, ok := decode[kusciaDeployment](s, reason{
		"template.spec", "Kuscia takes only affinity, requests and limits from a party; the rest is the AppImage's",
	})
	if !ok {
		return
	}
	checkDomainName(s, "spec.initiator", from.Initiator)
	if len(from.Parties) == 0 {
		s.refuse("spec.parties", "is empty")
	}
	r := &v1alpha1.Release{
		TypeMeta: typeMeta("Release"), ObjectMeta: s.kusciaMeta(kusciaAppType, kusciaAffinityMode),
		Spec: v1alpha1.ReleaseSpec{Input: from.InputConfig, AppType: s.GetLabels()[kusciaAppType]},
	}
	r.Namespace = from.Initiator
	// Kuscia rolls nothing back.
	r.Spec.Rollout.OnFailure = v1alpha1.FailurePause
	s.became("", r, "")
	if s.GetNamespace() != "" && s.GetNamespace() != r.Namespace {
		s.lose("metadata.namespace", "a Release is in its initiator's namespace, %s", r.Namespace)
	}
	taken := map[[2]string]bool{}
	for i, party := range from.Parties {
		path := index("spec.parties", i)
		s.became(path, r, index("spec.components", i))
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
	loseKusciaRuntime(s)
	k.advise(copiedReplicas)
	k.releases = append(k.releases, r)
}

// loseKusciaRuntime lists what Kuscia gives every party, though no field asks for it.
func loseKusciaRuntime(s source) {
	s.lose("", "the node selector %snamespace=<domain>, and the scheduler kuscia-scheduler: "+
		"a party runs on any node of its Domain's members, unless you give it a nodeSelector", kusciaPrefix)
	s.lose("", "the labels and annotations under %s on pods and Services: "+
		"select a party by app.kubernetes.io/instance and app.kubernetes.io/component", kusciaPrefix)
	s.lose("", "what Kuscia's agent adds to a pod: its default registry, certificates, and variables from its own config")
	s.lose("", "Kuscia's gateway, with its sticky sessions: only this Release's parties may call a Cluster port, "+
		"at the address and port in CLUSTER_DEFINE; a NetworkPolicy of your own can admit others")
}

func (k *kuscia) readParty(s source, path string, party kusciaParty) v1alpha1.Component {
	checkDomainName(s, path+".domainID", party.DomainID)
	if party.AppImageRef == "" {
		s.refuse(path+".appImageRef", "is missing")
	}
	c := v1alpha1.Component{
		Name: party.name(s, path), Domain: party.DomainID, Replicas: party.Template.Replicas,
		Template: &v1alpha1.TemplateReference{Name: party.AppImageRef, Role: party.Role},
	}
	c.Strategy = party.Template.Strategy
	c.Budget = s.deploymentBudget(path+".template.strategy", ptr.Deref(c.Strategy, appsv1.DeploymentStrategy{}))
	pod := k.images[party.AppImageRef].podFor(party.Role)
	party.setAffinity(s, path, pod, &c)
	party.setResources(s, path, pod, &c)
	if pod != nil {
		for _, port := range pod.Ports {
			hasService := port.Scope == v1alpha1.ScopeCluster || port.Scope == v1alpha1.ScopeDomain
			if hasService && len(c.Name+"-"+port.Name) > validation.DNS1035LabelMaxLength {
				s.lose(path, "the name of its Service for the port %s is too long, and is cut in another way", port.Name)
			}
		}
	}
	return c
}

// name returns what the party's Services begin with, which is also its Deployment's name.
func (p kusciaParty) name(s source, path string) string {
	deployment := strings.TrimSuffix(s.GetName()+"-"+p.Role, "-")
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(cmp.Or(p.ServiceNamePrefix, deployment)), "-"), "-")
	if name == "" || name[0] < 'a' {
		name = "svc-" + name
	}
	if len(validation.IsDNS1035Label(name)) > 0 {
		s.refuse(path,
			"%q cannot name the party's Deployment and Services: give it a serviceNamePrefix of at most 63 characters",
			name)
	}
	if name != deployment {
		s.c.advise("%s: the Deployment %s in %s is now named %s, as its Services are",
			s.Object, deployment, p.DomainID, name)
	}
	return name
}

// setAffinity follows Kuscia: the party's affinity, or else the AppImage's, or else a default that an annotation turns
// off. pod is nil if the input lacks it.
func (p kusciaParty) setAffinity(s source, path string, pod *imagePod, c *v1alpha1.Component) {
	noDefault := s.GetAnnotations()[kusciaAffinityMode] == "none"
	switch own := p.Template.Spec.Affinity; {
	case own != nil:
		c.Affinity = s.ownPodsAffinity(path+".template.spec.affinity", own)
		c.Template.Replace = append(c.Template.Replace, v1alpha1.ReplaceAffinity)
	case noDefault && pod == nil:
		s.lose("metadata.annotations["+kusciaAffinityMode+"]",
			"only the AppImage tells whether there is a default to turn off: import them together")
	case noDefault && pod.defaultAffinity:
		c.Affinity = &corev1.Affinity{}
	}
}

func (p kusciaParty) setResources(s source, path string, pod *imagePod, c *v1alpha1.Component) {
	containers := p.Template.Spec.Containers
	if pod == nil && len(containers) > 0 {
		s.c.advise("the input has no AppImage %s with the role %q, so the container %s of %s is taken to be the main one",
			p.AppImageRef, p.Role, containers[0].Name, s.Object)
		pod = &imagePod{}
		for _, container := range containers {
			pod.containers = append(pod.containers, container.Name)
		}
	}
	for i, container := range containers {
		at := index(path+".template.spec.containers", i)
		sameName := func(earlier partyContainer) bool { return earlier.Name == container.Name }
		switch position := slices.Index(pod.containers, container.Name); {
		case slices.ContainsFunc(containers[:i], sameName):
			s.refuse(at, "an earlier container is also named %q", container.Name)
		case position < 0:
			s.lose(at, "the AppImage has no container of this name")
		case container.Resources.settings() == nil:
		case position == 0:
			c.Resources = container.Resources.settings()
		default:
			c.Sidecars = append(c.Sidecars, corev1.Container{
				Name: container.Name, Resources: container.Resources.requirements(),
			})
		}
	}
	if c.Resources != nil || len(c.Sidecars) > 0 {
		c.Template.Replace = append(c.Template.Replace, v1alpha1.ReplaceResources)
	}
}
