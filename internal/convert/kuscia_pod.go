package convert

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/generate"
)

type kusciaPod struct {
	RestartPolicy corev1.RestartPolicy `json:"restartPolicy"`
	Containers    []kusciaContainer    `json:"containers"`
	Affinity      *corev1.Affinity     `json:"affinity"`
}

type kusciaContainer struct {
	Name            string                  `json:"name"`
	Command         []string                `json:"command"`
	Args            []string                `json:"args"`
	WorkingDir      string                  `json:"workingDir"`
	Env             []corev1.EnvVar         `json:"env"`
	EnvFrom         []corev1.EnvFromSource  `json:"envFrom"`
	Resources       kusciaResources         `json:"resources"`
	LivenessProbe   *corev1.Probe           `json:"livenessProbe"`
	ReadinessProbe  *corev1.Probe           `json:"readinessProbe"`
	StartupProbe    *corev1.Probe           `json:"startupProbe"`
	ImagePullPolicy corev1.PullPolicy       `json:"imagePullPolicy"`
	SecurityContext *corev1.SecurityContext `json:"securityContext"`

	ConfigVolumeMounts []struct {
		MountPath string `json:"mountPath"`
		SubPath   string `json:"subPath"`
	} `json:"configVolumeMounts"`
	Ports []struct {
		Name     string                `json:"name"`
		Port     int32                 `json:"port"`
		Protocol v1alpha1.PortProtocol `json:"protocol"`
		Scope    v1alpha1.PortScope    `json:"scope"`
	} `json:"ports"`
}

type kusciaResources struct {
	Requests corev1.ResourceList `json:"requests"`
	Limits   corev1.ResourceList `json:"limits"`
}

// requirements leaves out empty lists: Kuscia inherits those, and Slipway would clear them.
func (r kusciaResources) requirements() (to corev1.ResourceRequirements) {
	if len(r.Requests) > 0 {
		to.Requests = r.Requests
	}
	if len(r.Limits) > 0 {
		to.Limits = r.Limits
	}
	return to
}

// settings returns nil if there are none.
func (r kusciaResources) settings() *v1alpha1.Resources {
	if len(r.Requests)+len(r.Limits) == 0 {
		return nil
	}
	set := r.requirements()
	return &v1alpha1.Resources{Requests: set.Requests, Limits: set.Limits}
}

// settings converts all of a pod but its ports and config mounts, with what Kuscia's controller adds to it.
func (p kusciaPod) settings(s source, path string) v1alpha1.PodSettings {
	if p.RestartPolicy != "" && p.RestartPolicy != corev1.RestartPolicyAlways {
		s.lose(path+".restartPolicy", "a party is a Deployment, whose containers always restart")
	}
	var containers []corev1.Container
	for i, c := range p.Containers {
		at := index(path+".containers", i)
		if slices.ContainsFunc(containers, func(earlier corev1.Container) bool { return earlier.Name == c.Name }) {
			s.refuse(at, "an earlier container is also named %q", c.Name)
		}
		containers = append(containers, c.container(s, at, p))
	}
	main := containers[0]
	settings := v1alpha1.PodSettings{
		Command:                  main.Command,
		Args:                     main.Args,
		Env:                      main.Env,
		EnvFrom:                  main.EnvFrom,
		Resources:                p.Containers[0].Resources.settings(),
		LivenessProbe:            main.LivenessProbe,
		ReadinessProbe:           main.ReadinessProbe,
		StartupProbe:             main.StartupProbe,
		SecurityContext:          main.SecurityContext,
		ImagePullPolicy:          &main.ImagePullPolicy,
		TerminationMessagePolicy: &main.TerminationMessagePolicy,
		// Kuscia's pods do not sleep before they stop.
		Lifecycle: &corev1.Lifecycle{},
		Sidecars:  nonEmpty(containers[1:]),
		Affinity:  s.ownPodsAffinity(path+".affinity", cmp.Or(p.Affinity, kusciaDefaultAffinity())),
		Tolerations: []corev1.Toleration{
			{Key: kusciaPrefix + "agent", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
		},
	}
	if main.WorkingDir != "" {
		settings.WorkingDir = &main.WorkingDir
	}
	return settings
}

func (c kusciaContainer) container(s source, path string, pod kusciaPod) corev1.Container {
	security := ptr.Deref(c.SecurityContext, corev1.SecurityContext{})
	if !reflect.DeepEqual(security, corev1.SecurityContext{Privileged: security.Privileged}) {
		s.c.advise("%s: all of %s.securityContext applies, where Kuscia's own runtimes heed only privileged", s.Object, path)
	}
	return corev1.Container{
		Name:                     c.Name,
		Command:                  nonEmpty(c.Command),
		Args:                     nonEmpty(c.Args),
		WorkingDir:               c.WorkingDir,
		Env:                      c.effectiveEnv(s, path+".env", pod),
		EnvFrom:                  nonEmpty(c.EnvFrom),
		Resources:                c.Resources.requirements(),
		LivenessProbe:            c.LivenessProbe,
		ReadinessProbe:           c.ReadinessProbe,
		StartupProbe:             c.StartupProbe,
		SecurityContext:          c.SecurityContext,
		ImagePullPolicy:          cmp.Or(c.ImagePullPolicy, corev1.PullIfNotPresent),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
}

// effectiveEnv leaves out the variables that a later one hides, since a member takes each name once.
func (c kusciaContainer) effectiveEnv(s source, path string, pod kusciaPod) (env []corev1.EnvVar) {
	for i, v := range c.Env {
		switch {
		case pod.isGiven(v.Name):
			s.lose(index(path, i), "every party is given this variable, which hides this one in Kuscia too")
		case slices.ContainsFunc(c.Env[i+1:], func(later corev1.EnvVar) bool { return later.Name == v.Name }):
			s.lose(index(path, i), "a later variable has the same name")
		default:
			env = append(env, v)
		}
	}
	return env
}

// isGiven reports whether every party with this pod gets a variable, whatever its Release's type.
func (p kusciaPod) isGiven(variable string) bool {
	for _, c := range p.Containers {
		for _, port := range c.Ports {
			if variable == generate.PortVariable(port.Name) {
				return true
			}
		}
	}
	return generate.IsVariable(variable) && variable != "SERVING_ID" && !strings.HasPrefix(variable, "KUSCIA_PORT_")
}

// kusciaDefaultAffinity spreads a party's pods over nodes.
func kusciaDefaultAffinity() *corev1.Affinity {
	return &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{
			{Weight: 100, PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname}},
		},
	}}
}

// ownPodsAffinity takes the selectors out of an affinity's pod terms. Kuscia overwrites each with one for the party's
// own pods, which is what no selector means to Slipway.
func (s source) ownPodsAffinity(path string, affinity *corev1.Affinity) *corev1.Affinity {
	clearTerm := func(at string, term *corev1.PodAffinityTerm) {
		if term.LabelSelector != nil {
			s.lose(at+".labelSelector", "the term selects the party's own pods, as it does in Kuscia whatever this says")
			term.LabelSelector = nil
		}
	}
	clearTerms := func(at string, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for i := range required {
			clearTerm(index(at+".requiredDuringSchedulingIgnoredDuringExecution", i), &required[i])
		}
		for i := range preferred {
			clearTerm(index(at+".preferredDuringSchedulingIgnoredDuringExecution", i)+".podAffinityTerm",
				&preferred[i].PodAffinityTerm)
		}
	}
	if a := affinity.PodAffinity; a != nil {
		clearTerms(path+".podAffinity",
			a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := affinity.PodAntiAffinity; a != nil {
		clearTerms(path+".podAntiAffinity",
			a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return affinity
}

func nonEmpty[T any](items []T) []T { return append([]T(nil), items...) }
