package generate

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/spelling"
)

// nonZero returns v, or nil for a setting that is absent or cleared.
func nonZero[T any](v *T) *T {
	if v == nil || reflect.ValueOf(v).Elem().IsZero() {
		return nil
	}
	return v
}

func (b *componentBuilder) podTemplate() corev1.PodTemplateSpec {
	s := b.settings
	labels, selector := b.labels(), b.selector()
	for _, k := range slices.Sorted(maps.Keys(s.PodLabels)) {
		if ours, ok := selector[k]; ok && ours != s.PodLabels[k] {
			b.refuse("podLabels", "%s selects the component's pods, and cannot be changed", k)
		}
		labels[k] = s.PodLabels[k]
	}
	pod := corev1.PodSpec{
		Containers:                    append([]corev1.Container{b.mainContainer()}, s.Sidecars...),
		InitContainers:                s.InitContainers,
		Volumes:                       s.Volumes,
		ImagePullSecrets:              s.ImagePullSecrets,
		NodeSelector:                  s.NodeSelector,
		Affinity:                      nonZero(s.Affinity),
		Tolerations:                   s.Tolerations,
		TopologySpreadConstraints:     s.TopologySpreadConstraints,
		SchedulerName:                 ptr.Deref(s.SchedulerName, ""),
		PriorityClassName:             ptr.Deref(s.PriorityClassName, ""),
		ServiceAccountName:            ptr.Deref(s.ServiceAccountName, ""),
		AutomountServiceAccountToken:  s.AutomountServiceAccountToken,
		SecurityContext:               nonZero(s.PodSecurityContext),
		TerminationGracePeriodSeconds: s.TerminationGracePeriodSeconds,
	}
	selectOwnPods(&pod, &metav1.LabelSelector{MatchLabels: selector})
	meta := metav1.ObjectMeta{Labels: labels, Annotations: s.PodAnnotations}
	return corev1.PodTemplateSpec{ObjectMeta: meta, Spec: pod}
}

// selectOwnPods fills in the selectors that shared settings cannot write, since they differ by component.
func selectOwnPods(pod *corev1.PodSpec, own *metav1.LabelSelector) {
	fill := func(s **metav1.LabelSelector) {
		if *s == nil {
			*s = own
		}
	}
	fillTerms := func(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for i := range required {
			fill(&required[i].LabelSelector)
		}
		for i := range preferred {
			fill(&preferred[i].PodAffinityTerm.LabelSelector)
		}
	}
	for i := range pod.TopologySpreadConstraints {
		fill(&pod.TopologySpreadConstraints[i].LabelSelector)
	}
	affinity := ptr.Deref(pod.Affinity, corev1.Affinity{})
	if a := affinity.PodAffinity; a != nil {
		fillTerms(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := affinity.PodAntiAffinity; a != nil {
		fillTerms(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
}

func (b *componentBuilder) mainContainer() corev1.Container {
	s := b.settings
	resources := ptr.Deref(s.Resources, v1alpha1.Resources{})
	c := corev1.Container{
		Name:            b.name,
		Image:           s.Image,
		ImagePullPolicy: ptr.Deref(s.ImagePullPolicy, ""),
		Command:         s.Command,
		Args:            s.Args,
		WorkingDir:      ptr.Deref(s.WorkingDir, ""),
		Env:             s.Env,
		EnvFrom:         s.EnvFrom,
		Ports:           s.Ports,
		Resources:       corev1.ResourceRequirements{Requests: resources.Requests, Limits: resources.Limits},
		VolumeMounts:    s.VolumeMounts,
		SecurityContext: nonZero(s.SecurityContext),
	}
	c.TerminationMessagePolicy = ptr.Deref(s.TerminationMessagePolicy, "")
	b.addCredentials(&c)

	health, wanted := b.healthHandler(), &b.result.Defaulted
	c.StartupProbe, wanted.Startup = b.probe("startupProbe", s.StartupProbe, health)
	c.LivenessProbe, wanted.Liveness = b.probe("livenessProbe", s.LivenessProbe, health)
	c.ReadinessProbe, wanted.Readiness = b.probe("readinessProbe", s.ReadinessProbe, health)

	// An empty lifecycle turns the default sleep off, and a preStop hook replaces it.
	keepsSleep := s.Lifecycle == nil || nonZero(s.Lifecycle) != nil && s.Lifecycle.PreStop == nil
	wanted.Drain = len(s.Ports) > 0 && keepsSleep
	if hooks := s.Lifecycle; hooks != nil {
		hooks.PreStop = nonZero(hooks.PreStop)
		hooks.PostStart = nonZero(hooks.PostStart)
		c.Lifecycle = nonZero(hooks)
	}
	return c
}

// addCredentials puts its variables first, so that others can refer to them, and leaves out those that env sets.
func (b *componentBuilder) addCredentials(c *corev1.Container) {
	creds := nonZero(b.settings.Credentials)
	if creds == nil {
		return
	}
	if creds.Secret == "" {
		b.refuse("credentials.secret", "must name a Secret")
	}
	secret := corev1.LocalObjectReference{Name: creds.Secret}
	if len(creds.Env) == 0 {
		all := &corev1.SecretEnvSource{LocalObjectReference: secret}
		c.EnvFrom = append(c.EnvFrom, corev1.EnvFromSource{SecretRef: all})
	}
	var env []corev1.EnvVar
	for _, name := range slices.Sorted(maps.Keys(creds.Env)) {
		if !slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == name }) {
			source := &corev1.SecretKeySelector{LocalObjectReference: secret, Key: creds.Env[name]}
			env = append(env, corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: source}})
		}
	}
	c.Env = append(env, c.Env...)
}

func (b *componentBuilder) healthHandler() *corev1.ProbeHandler {
	h := nonZero(b.settings.Health)
	if h == nil {
		return nil
	}
	port := ptr.Deref(h.Port, intstr.FromInt32(0))
	if port.Type == intstr.String {
		b.checkPortName("health.port", port.StrVal)
	} else if len(validation.IsValidPortNum(port.IntValue())) > 0 {
		b.refuse("health.port", "must be a port's name, or a number from 1 to 65535")
	}
	if path := ptr.Deref(h.Path, ""); path != "" {
		return &corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: port, Path: path}}
	}
	return &corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: port}}
}

// probe returns one probe, and whether it comes from health.
func (b *componentBuilder) probe(name string, own *corev1.Probe, health *corev1.ProbeHandler) (*corev1.Probe, bool) {
	switch {
	case own != nil && (nonZero(own) == nil || nonZero(&own.ProbeHandler) != nil):
		return nonZero(own), false
	case health != nil:
		probe := ptr.Deref(own, corev1.Probe{})
		probe.ProbeHandler = *health
		return &probe, true
	case own != nil:
		b.refuse(name, "has nothing to probe: set health, or give it an httpGet, tcpSocket, grpc or exec")
	}
	return nil, false
}

func (b *componentBuilder) checkPortName(field, name string) {
	var names []string
	for _, p := range b.settings.Ports {
		names = append(names, p.Name)
	}
	if !slices.Contains(names, name) {
		b.refuse(field, "%s has no port named %q%s", b.name, name, spelling.Hint(name, names))
	}
}

// checkPod finds the clashes that merging can cause, which neither layer shows by itself.
func (b *componentBuilder) checkPod(pod *corev1.PodSpec) {
	seen := map[[2]string]bool{}
	once := func(field, name string) {
		if seen[[2]string{field, name}] {
			b.errs.AddField(b.entry.Path, "%s has two %s %q", b.name, field, name)
		}
		seen[[2]string{field, name}] = true
	}
	for _, p := range b.settings.Ports {
		once("ports named", p.Name)
		invalid := append(validation.IsValidPortNum(int(p.ContainerPort)), validation.IsValidPortName(p.Name)...)
		if len(invalid) > 0 {
			b.refuse("ports", "port %d, named %q: %s", p.ContainerPort, p.Name, strings.Join(invalid, "; "))
		}
	}
	for _, m := range pod.Containers[0].VolumeMounts {
		once("mounts at", m.MountPath)
	}
	var volumes []string
	for _, v := range pod.Volumes {
		once("volumes named", v.Name)
		volumes = append(volumes, v.Name)
	}
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		once("containers named", c.Name)
		for _, m := range c.VolumeMounts {
			if !slices.Contains(volumes, m.Name) {
				b.errs.AddField(b.entry.Path, "container %s mounts %q, which is not among the volumes%s",
					c.Name, m.Name, spelling.Hint(m.Name, volumes))
			}
		}
	}
}
