package convert

import (
	"maps"
	"path"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/configtext"
	"slipway.dev/slipway/internal/generate"
	"slipway.dev/slipway/internal/spelling"
)

type kusciaImage struct {
	Image struct {
		Name string `json:"name"`
		Tag  string `json:"tag"`
	} `json:"image"`
	ConfigTemplates map[string]string      `json:"configTemplates"`
	DeployTemplates []kusciaDeployTemplate `json:"deployTemplates"`
}

type kusciaDeployTemplate struct {
	Name          string    `json:"name"`
	Role          string    `json:"role"`
	Replicas      *int32    `json:"replicas"`
	Spec          kusciaPod `json:"spec"`
	NetworkPolicy struct {
		Ingresses []struct {
			From struct {
				Roles []string `json:"roles"`
			} `json:"from"`
			Ports []struct {
				Port string `json:"port"`
			} `json:"ports"`
		} `json:"ingresses"`
	} `json:"networkPolicy"`
}

// image is a converted AppImage.
type image struct {
	source
	template *v1alpha1.Template
	pods     map[string]*imagePod
}

// imagePod is what a party needs to know of one of its AppImage's pod templates.
type imagePod struct {
	v1alpha1.PodTemplate
	// containers holds the old names, the main one first.
	containers []string
	// defaultAffinity is set if its affinity is Kuscia's, and not the AppImage's own.
	defaultAffinity bool
}

// podFor returns nil if the image is nil, or has no pod template for the role.
func (i *image) podFor(role string) *imagePod {
	if i != nil {
		if pod := generate.ChoosePod(i.template, role); pod != nil {
			return i.pods[pod.Name]
		}
	}
	return nil
}

func readImage(s source) *image {
	t := &v1alpha1.Template{TypeMeta: typeMeta("Template"), ObjectMeta: s.kusciaMeta()}
	converted := &image{source: s, template: t, pods: map[string]*imagePod{}}
	from, ok := decode[kusciaImage](s,
		reason{"image.id",
			"a registry cannot be asked for an image ID; to pin the image, put its manifest's digest in spec.digest"},
		reason{"metricProbe", "give the pods your scraper's annotations, and admit it with a NetworkPolicy"},
	)
	if !ok {
		return converted
	}
	if from.Image.Name == "" {
		s.refuse("spec.image.name", "is missing")
	}
	if len(from.DeployTemplates) == 0 {
		s.refuse("spec.deployTemplates", "is empty")
	}
	t.Spec.Image = strings.TrimSuffix(from.Image.Name+":"+from.Image.Tag, ":")
	t.Spec.ConfigTemplates = from.ConfigTemplates
	for i, deploy := range from.DeployTemplates {
		at := index("spec.deployTemplates", i)
		if converted.pods[deploy.Name] != nil || deploy.Name == "" || len(deploy.Spec.Containers) == 0 {
			s.refuse(at, "needs a name of its own, and a container")
			continue
		}
		pod := deploy.pod(s, at, slices.Sorted(maps.Keys(from.ConfigTemplates)))
		noRoles := func(p v1alpha1.PodTemplate) bool { return len(p.Roles) == 0 }
		if noRoles(pod.PodTemplate) && slices.ContainsFunc(t.Spec.Pods, noRoles) {
			s.lose(at+".role", "a role that no pod template lists gets the first with none, where Kuscia "+
				"gave it the last: list the roles")
		}
		converted.pods[deploy.Name] = pod
		t.Spec.Pods = append(t.Spec.Pods, pod.PodTemplate)
	}
	adviseOnConfig(s, from.ConfigTemplates)
	return converted
}

// adviseOnConfig names the values that Kuscia supplies and that must now come from each party's private values.
func adviseOnConfig(s source, templates map[string]string) {
	for _, file := range slices.Sorted(maps.Keys(templates)) {
		parsed, err := configtext.Parse(templates[file])
		if err != nil && spellsOutCredential(templates[file]) {
			// The error quotes the template.
			s.c.advise("%s: the config template %s must be fixed before it is used: "+
				"it has braces that are neither {{.NAME}} nor {{{.NAME.path}}}", s.Object, file)
			continue
		}
		if err != nil {
			s.c.advise("%s: the config template %s must be fixed before it is used: %v", s.Object, file, err)
			continue
		}
		if private := slices.DeleteFunc(parsed.Names(), generate.IsVariable); len(private) > 0 {
			s.c.advise("%s: the config template %s needs %s from the Secret %s in each party's namespace; "+
				"a container's env is not read", s.Object, file, strings.Join(private, ", "), v1alpha1.PrivateValuesSecret)
		}
	}
}

// pod converts a deploy template. files are the names of the AppImage's config templates.
func (d kusciaDeployTemplate) pod(s source, at string, files []string) *imagePod {
	pod := &imagePod{defaultAffinity: d.Spec.Affinity == nil, PodTemplate: v1alpha1.PodTemplate{
		Name: d.Name, Replicas: d.Replicas, Settings: d.Spec.settings(s, at+".spec"),
		Roles: unique(strings.FieldsFunc(d.Role, func(r rune) bool { return r == ',' || r == ' ' })),
	}}
	if strings.Contains(d.Role, " ") || strings.Contains(d.Role, ",,") {
		s.lose(at+".role", "spaces and empty items are left out, where Kuscia compared them")
	}
	s.lose(at+".spec.containers[0].name", "the main container has its party's name")
	for i, c := range d.Spec.Containers {
		pod.containers = append(pod.containers, c.Name)
		sidecar := c.Name
		if i == 0 {
			sidecar = ""
		}
		for _, mount := range c.mounts(s, index(at+".spec.containers", i), files) {
			mount.Container = sidecar
			pod.ConfigMounts = append(pod.ConfigMounts, mount)
		}
		for _, p := range c.Ports {
			pod.Ports = append(pod.Ports, v1alpha1.TemplatePort{
				Name: p.Name, Port: p.Port, Protocol: p.Protocol, Scope: p.Scope, Container: sidecar,
			})
			if p.Port != 0 {
				s.c.advise("%s: a port that has a number keeps it, where Kuscia allocates another", s.Object)
			}
		}
	}
	d.limitCallers(s, at+".networkPolicy.ingresses", pod.Ports)
	return pod
}

func (d kusciaDeployTemplate) limitCallers(s source, at string, ports []v1alpha1.TemplatePort) {
	for i, ingress := range d.NetworkPolicy.Ingresses {
		if len(ingress.Ports) == 0 {
			s.lose(index(at, i), "names no port")
		}
		for j, named := range ingress.Ports {
			found := slices.IndexFunc(ports, func(p v1alpha1.TemplatePort) bool {
				return p.Name == named.Port && p.Scope == v1alpha1.ScopeCluster
			})
			if found < 0 || len(ingress.From.Roles) == 0 {
				s.lose(index(index(at, i)+".ports", j), "needs roles, and a port with the scope Cluster")
				continue
			}
			ports[found].From = unique(append(ports[found].From, ingress.From.Roles...))
			s.c.advise("%s: a port's `from` admits the parties with those roles, where Kuscia admits their whole domains",
				s.Object)
		}
	}
}

// mounts returns one for each file. As in Kuscia, a path may be relative to the working directory, and no subPath means
// all of the files.
func (c kusciaContainer) mounts(s source, at string, files []string) (mounts []v1alpha1.ConfigMount) {
	for i, m := range c.ConfigVolumeMounts {
		field := index(at+".configVolumeMounts", i)
		if !path.IsAbs(m.MountPath) {
			m.MountPath = path.Join("/", c.WorkingDir, m.MountPath)
		}
		switch {
		case len(files) == 0:
			s.lose(field, "the AppImage has no config templates to mount")
		case m.SubPath == "":
			s.lose(field, "each file is mounted by itself, so the image's own files in this directory are not hidden")
			for _, file := range files {
				mounts = append(mounts, v1alpha1.ConfigMount{Name: file, MountPath: path.Join(m.MountPath, file)})
			}
		case !slices.Contains(files, m.SubPath):
			s.refuse(field+".subPath", "there is no config template named %q%s", m.SubPath, spelling.Hint(m.SubPath, files))
		default:
			mounts = append(mounts, v1alpha1.ConfigMount{Name: m.SubPath, MountPath: m.MountPath})
		}
	}
	return mounts
}
