package convert

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/generate"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

const (
	milvusMetricsPort  = 9091
	milvusServiceLabel = "milvus.io/service"
	milvusToolsPath    = "/milvus/tools"
	kafkaCAPath        = "/milvus/configs/kafka-ca"
	kafkaCAKey         = "ca.pem"
)

// milvusPodBuilder gives each workload the pods that the operator would.
type milvusPodBuilder struct {
	*milvus
	servers     milvusServers
	config      milvusConfig
	credentials *milvusCredentials
}

// add appends a workload's component, with all of its settings.
func (b milvusPodBuilder) add(spec *v1alpha1.ReleaseSpec, w milvusWorkload) {
	pods := w.role.milvusPods.over(b.spec.Components.milvusPods)
	c := v1alpha1.Component{Name: w.name(), After: w.after, Paused: pods.Paused, PodSettings: b.settings(w)}
	deployment := spec.NamePrefix + c.Name
	b.setCount(&c, w, deployment)
	spec.Components = append(spec.Components, c)

	b.check("spec.components", b.spec.Components.milvusPods)
	b.check(w.role.path(), w.role.milvusPods)
	b.checkSelectors(w.groupPath, w.group.Affinity, w.group.TopologySpreadConstraints)
	if patch := milvusPatch(deployment, pods, w.group); patch != "" {
		if len(spec.Overrides) == 0 {
			spec.Overrides = []v1alpha1.Override{{}}
		}
		spec.Overrides[0].Patches = append(spec.Overrides[0].Patches, v1alpha1.Patch{Patch: patch})
	}
}

// shared returns the settings of a component that has none of its own.
func (b milvusPodBuilder) shared() v1alpha1.PodSettings {
	s := b.settings(milvusWorkload{})
	s.Args = nil
	return s
}

func (b milvusPodBuilder) settings(w milvusWorkload) v1alpha1.PodSettings {
	p, group := w.role.milvusPods.over(b.spec.Components.milvusPods), w.group
	s := v1alpha1.PodSettings{
		Image: p.Image, ImagePullPolicy: &p.ImagePullPolicy, ImagePullSecrets: p.ImagePullSecrets,
		Args: milvusArgs(w.role, p), Env: b.env(w), Tools: b.tools(),
		Ports:     []corev1.ContainerPort{{Name: "metrics", ContainerPort: milvusMetricsPort}},
		Service:   &v1alpha1.ServiceSettings{Type: v1alpha1.ServiceNone},
		Lifecycle: &corev1.Lifecycle{},
		Resources: (*v1alpha1.Resources)(p.Resources), SecurityContext: p.SecurityContext,
		Sidecars:       b.containers(w.role, "sidecars", w.role.Sidecars),
		InitContainers: b.containers(w.role, "initContainers", w.role.InitContainers),
		PodLabels:      b.podLabels(w, p), PodAnnotations: overlaid(p.PodAnnotations, group.Annotations),
		NodeSelector: p.NodeSelector, Affinity: cmp.Or(group.Affinity, p.Affinity),
		Tolerations:               unlessNil(group.Tolerations, p.Tolerations),
		TopologySpreadConstraints: unlessNil(group.TopologySpreadConstraints, p.TopologySpreadConstraints),
		SchedulerName:             unlessBlank(p.SchedulerName),
		PriorityClassName:         unlessBlank(p.PriorityClassName),
		ServiceAccountName:        unlessBlank(p.ServiceAccountName),
		Strategy:                  b.strategy(w.role, b.config),

		TerminationGracePeriodSeconds: new(int64(milvusPatience / time.Second)),
	}
	s.Volumes, s.VolumeMounts = b.volumes(w.role, p)
	setMilvusProbes(&s, *p.Probes)
	if group.NodeSelector != nil {
		s.NodeSelector = group.NodeSelector
	}
	if b.rolling {
		s.MinReadySeconds = new(int32(30))
	}
	if b.spec.Components.RunAsNonRoot {
		s.PodSecurityContext = &corev1.PodSecurityContext{RunAsNonRoot: new(true), RunAsUser: new(int64(1000))}
	}
	if w.role.servesClients() {
		s.Ports = append(s.Ports, b.clientPorts()...)
		s.Lifecycle.PreStop = &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"sleep", "30"}}}
	}
	return s
}

func (b milvusPodBuilder) podLabels(w milvusWorkload, p milvusPods) map[string]string {
	labels := overlaid(p.PodLabels, w.group.Labels, b.labels(), b.podSelector())
	// The operator overwrites these too, and every generated pod has its own.
	for _, key := range []string{"instance", "component", "managed-by"} {
		delete(labels, "app.kubernetes.io/"+key)
	}
	if w.role.servesClients() {
		labels[milvusServiceLabel] = "true"
	}
	if w.group.Name != "" {
		labels["milvus.io/deployment-group"] = w.group.Name
	}
	return labels
}

func milvusArgs(role milvusRole, p milvusPods) []string {
	command := []string{"milvus", "run", role.name()}
	if role.field == "mixCoord" {
		command = []string{"milvus", "run", "mixture", "-rootcoord", "-querycoord", "-datacoord", "-indexcoord"}
	}
	args := slices.Concat([]string{milvusToolsPath + "/run.sh"}, unlessEmpty(p.Commands, command))
	if ptr.Deref(p.RunWithSubProcess, false) {
		args = append(args, "--run-with-subprocess")
	}
	return args
}

// tools copies the operator's start script, and the two programs that it calls.
func (b milvusPodBuilder) tools() *v1alpha1.Tools {
	const target = "/" + generate.ToolsVolume
	t := &v1alpha1.Tools{
		Image: cmp.Or(b.spec.Components.ToolImage, milvusToolImage), MountPath: milvusToolsPath,
		Command: []string{"/cp", "/run.sh,/merge,/iam-verify", target + "/run.sh," + target + "/merge," + target + "/iam-verify"},
	}
	if !b.spec.Components.UpdateToolImage {
		t.ImageUpdate = v1alpha1.ToolsDeferred
	}
	if b.spec.Components.ToolImage != "" {
		b.c.advise("the tool image's /init.sh is not run: its /cp copies /run.sh, /merge and /iam-verify")
	}
	return t
}

func (b milvusPodBuilder) env(w milvusWorkload) []corev1.EnvVar {
	// A Service named minio would set this variable to a URL, and Milvus prefers variables to its config.
	port := corev1.EnvVar{Name: "MINIO_PORT", Value: strconv.Itoa(b.servers.storage.port)}
	cache := corev1.EnvVar{Name: "CACHE_SIZE", ValueFrom: &corev1.EnvVarSource{
		ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: "limits.memory", Divisor: resource.MustParse("1Gi")},
	}}
	env := slices.Concat(
		[]corev1.EnvVar{port},
		b.credentials.hide("spec.components.env", "all", b.spec.Components.Env),
		b.credentials.hide(w.role.path()+".env", w.role.name(), w.role.Env),
		[]corev1.EnvVar{cache},
		b.credentials.hide(w.groupPath+".extraEnv", w.name(), w.group.ExtraEnv),
	)
	if secret := b.servers.storageSecret; secret != "" {
		// Milvus renamed them in 2.2.
		env = append(env,
			secretVariable("MINIO_ACCESS_KEY", secret, "accesskey"),
			secretVariable("MINIO_ACCESS_KEY_ID", secret, "accesskey"),
			secretVariable("MINIO_SECRET_KEY", secret, "secretkey"),
			secretVariable("MINIO_SECRET_ACCESS_KEY", secret, "secretkey"))
	}
	if secret := b.servers.kafkaSecret; secret != "" {
		env = append(env,
			secretVariable("KAFKA_SASLUSERNAME", secret, "username"), secretVariable("KAFKA_SASLPASSWORD", secret, "password"))
	}
	return lastOfEach(env, func(v corev1.EnvVar) string { return v.Name })
}

// volumes puts the operator's volumes after the user's, which they displace.
func (b milvusPodBuilder) volumes(role milvusRole, p milvusPods) ([]corev1.Volume, []corev1.VolumeMount) {
	volumes := slices.Clone(p.Volumes)
	var mounts []corev1.VolumeMount
	for _, mount := range slices.Concat(b.spec.Components.VolumeMounts, role.VolumeMounts) {
		if mount.Name == "_remove" {
			mounts = slices.DeleteFunc(mounts, func(m corev1.VolumeMount) bool { return m.MountPath == mount.MountPath })
		} else {
			mounts = append(mounts, mount)
		}
	}
	add := func(name, path string, readOnly bool, source corev1.VolumeSource) {
		volumes = append(volumes, corev1.Volume{Name: name, VolumeSource: source})
		mounts = append(mounts, corev1.VolumeMount{Name: name, MountPath: path, ReadOnly: readOnly})
	}
	add("milvus-config", "/milvus/configs/operator", true, b.config.volume())
	if queue := b.servers.queue; queue != nil {
		add("milvus-data", "/var/lib/milvus", false, b.dataVolume(*queue))
	}
	if secret := b.servers.kafkaSecret; secret != "" {
		add("kafka-ca", kafkaCAPath, true, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{
			SecretName: secret, Items: []corev1.KeyToPath{{Key: kafkaCAKey, Path: kafkaCAKey}}, Optional: new(true),
		}})
	}
	renameToolsVolume(mounts)
	return lastOfEach(volumes, func(v corev1.Volume) string { return v.Name }),
		lastOfEach(mounts, func(m corev1.VolumeMount) string { return m.MountPath })
}

func (b milvusPodBuilder) containers(role milvusRole, field string, written []corev1.Container) []corev1.Container {
	path := role.path() + "." + field
	containers := b.credentials.hideIn(path, role.name(), written)
	for i, c := range containers {
		if field == "initContainers" && c.Name == "config" {
			b.refuse(index(path, i)+".name", "config is the operator's own container: remove it, or give it another name")
		}
		renameToolsVolume(c.VolumeMounts)
	}
	return containers
}

func renameToolsVolume(mounts []corev1.VolumeMount) {
	for i := range mounts {
		if mounts[i].Name == "tools" {
			mounts[i].Name = generate.ToolsVolume
		}
	}
}

func setMilvusProbes(s *v1alpha1.PodSettings, own milvusProbes) {
	port := intstr.FromInt32(milvusMetricsPort)
	listens := corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: port}}
	healthy := corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: port, Path: "/healthz"}}
	s.StartupProbe = cmp.Or(own.Startup,
		&corev1.Probe{ProbeHandler: listens, PeriodSeconds: 10, TimeoutSeconds: 3, FailureThreshold: 18})
	s.LivenessProbe = cmp.Or(own.Liveness,
		&corev1.Probe{ProbeHandler: listens, PeriodSeconds: 15, TimeoutSeconds: 10, FailureThreshold: 3})
	s.ReadinessProbe = cmp.Or(own.Readiness,
		&corev1.Probe{ProbeHandler: healthy, PeriodSeconds: 15, TimeoutSeconds: 3, FailureThreshold: 2})
}

// check looks at settings where they are written.
func (b milvusPodBuilder) check(path string, written milvusPods) {
	b.credentials.checkCommand(path+".commands", written.Commands)
	b.credentials.checkProbes(path+".probes", written.Probes)
	b.credentials.checkVolumes(path+".volumes", written.Volumes)
	b.checkSelectors(path, written.Affinity, written.TopologySpreadConstraints)
}

// checkSelectors lists the scheduling rules whose selectors no longer mean the same pods.
func (b milvusPodBuilder) checkSelectors(path string, affinity *corev1.Affinity, spread []corev1.TopologySpreadConstraint) {
	check := func(field string, selector *metav1.LabelSelector) {
		if selector == nil {
			b.lose(path+field, "a rule with no labelSelector matched no pod, and now means the component's own")
		} else if strings.Contains(metav1.FormatLabelSelector(selector), "milvus-operator") {
			b.lose(path+field, "a rule selects pods that are managed-by milvus-operator, and that label is now slipway")
		}
	}
	for _, constraint := range spread {
		check(".topologySpreadConstraints", constraint.LabelSelector)
	}
	a := ptr.Deref(affinity, corev1.Affinity{})
	for _, rules := range []*corev1.PodAffinity{a.PodAffinity, (*corev1.PodAffinity)(a.PodAntiAffinity)} {
		if rules == nil {
			continue
		}
		for _, term := range rules.RequiredDuringSchedulingIgnoredDuringExecution {
			check(".affinity", term.LabelSelector)
		}
		for _, weighted := range rules.PreferredDuringSchedulingIgnoredDuringExecution {
			check(".affinity", weighted.PodAffinityTerm.LabelSelector)
		}
	}
}

// milvusPatch returns a patch for what a generated component has no setting for, or nothing.
func milvusPatch(deployment string, p milvusPods, group milvusGroup) string {
	patch := map[string]any{}
	if p.HostNetwork {
		object.EnsureMap(patch, "spec", "template", "spec")["hostNetwork"] = true
	}
	if p.DNSPolicy != "" {
		object.EnsureMap(patch, "spec", "template", "spec")["dnsPolicy"] = p.DNSPolicy
	}
	for field, entries := range map[string]map[string]string{"labels": group.Labels, "annotations": group.Annotations} {
		if len(entries) > 0 {
			object.EnsureMap(patch, "metadata")[field] = entries
		}
	}
	if len(patch) == 0 {
		return ""
	}
	patch["apiVersion"], patch["kind"] = "apps/v1", payload.Deployment
	object.EnsureMap(patch, "metadata")["name"] = deployment
	text, _ := yaml.Marshal(patch) // Strings and booleans always encode.
	return string(text)
}
