package generate

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

// Names of the volumes that a generated component may get.
const (
	configVolume = "slipway-config"
	dataVolume   = "slipway-data"
	ToolsVolume  = "slipway-tools"
)

// ToolsContainer is the init container that `tools` makes.
const ToolsContainer = "slipway-tools"

// componentBuilder turns one component's merged settings into plain objects.
type componentBuilder struct {
	entry Entry
	// name is that of the main container, and of the component in labels. A party's may differ from its entry's.
	name string
	// prefix comes before name in the names of the objects.
	prefix    string
	namespace string
	release   string
	settings  v1alpha1.PodSettings
	errs      *object.Errors

	result Workload
}

// build makes the Deployment and all that goes with it. It looks claims up among the existing objects.
func (b *componentBuilder) build(existing object.Set) Workload {
	s := b.settings
	template := b.podTemplate()
	pod := &template.Spec
	b.addConfig(pod)
	b.addTools(pod)
	if claim := b.addPersistence(pod); claim != nil {
		existing = maps.Clone(existing)
		existing[object.CanonicalID(claim)] = claim
	}
	b.checkPod(pod)
	b.addService()

	strategy := ptr.Deref(s.Strategy, appsv1.DeploymentStrategy{})
	unspecified := strategy == (appsv1.DeploymentStrategy{}) && b.entry.Update != v1alpha1.UpdateShift
	if unspecified && object.WritesExclusiveClaim(*pod, b.namespace, existing) {
		strategy.Type = appsv1.RecreateDeploymentStrategyType
	}
	emit(b, "apps/v1", payload.Deployment, appsv1.Deployment{
		ObjectMeta: b.meta(b.objectName()),
		Spec: appsv1.DeploymentSpec{
			Selector:        &metav1.LabelSelector{MatchLabels: b.selector()},
			Strategy:        strategy,
			MinReadySeconds: ptr.Deref(s.MinReadySeconds, 0),
			Template:        template,
		},
	})
	b.result.Entry = b.entry
	b.result.Ref = payload.Ref{Kind: payload.Deployment, Namespace: b.namespace, Name: b.objectName()}
	if b.prefix != "" {
		b.result.Container = b.name
	}
	return b.result
}

func (b *componentBuilder) objectName() string { return b.prefix + b.name }

// refuse reports an error in a field of the component's entry.
func (b *componentBuilder) refuse(field, format string, args ...any) {
	b.errs.AddField(b.entry.Path+"."+field, format, args...)
}

func (b *componentBuilder) selector() map[string]string {
	return map[string]string{"app.kubernetes.io/instance": b.release, "app.kubernetes.io/component": b.name}
}

func (b *componentBuilder) labels() map[string]string {
	labels := b.selector()
	labels["app.kubernetes.io/name"] = b.name
	labels["app.kubernetes.io/part-of"] = b.release
	labels["app.kubernetes.io/managed-by"] = "slipway"
	return labels
}

func (b *componentBuilder) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: b.namespace, Name: name, Labels: b.labels()}
}

// emit adds a typed object to the result.
func emit[T any](b *componentBuilder, apiVersion, kind string, typed T) *unstructured.Unstructured {
	content, err := writtenFields(typed)
	if err != nil {
		b.errs.AddField(b.entry.Path, "%v", err)
	}
	delete(content, "status")
	o := &unstructured.Unstructured{Object: content}
	o.SetAPIVersion(apiVersion)
	o.SetKind(kind)
	b.result.Objects = append(b.result.Objects, o)
	return o
}

func mount(pod *corev1.PodSpec, m corev1.VolumeMount) {
	pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, m)
}

// addConfig mounts each file by itself, so that it hides nothing else in the image's directory.
func (b *componentBuilder) addConfig(pod *corev1.PodSpec) {
	if len(b.settings.Config) == 0 {
		return
	}
	data := map[string]string{}
	for _, file := range slices.Sorted(maps.Keys(b.settings.Config)) {
		if !path.IsAbs(file) || path.Clean(file) != file || file == "/" {
			b.refuse(fmt.Sprintf("config[%q]", file), "must be a file's absolute path")
		}
		name := path.Base(file)
		if _, taken := data[name]; taken || len(validation.IsConfigMapKey(name)) > 0 {
			name = "file-" + payload.ShortDigest([]byte(file))
		}
		data[name] = b.settings.Config[file]
		mount(pod, corev1.VolumeMount{Name: configVolume, MountPath: file, SubPath: name, ReadOnly: true})
	}
	name := b.objectName() + "-config"
	emit(b, "v1", object.KindConfigMap, corev1.ConfigMap{ObjectMeta: b.meta(name), Data: data})
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: configVolume, VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}},
	}})
}

func (b *componentBuilder) addTools(pod *corev1.PodSpec) {
	t := nonZero(b.settings.Tools)
	if t == nil {
		return
	}
	byCommand := len(t.Command) > 0 && t.Path == ""
	byPath := len(t.Command) == 0 && path.IsAbs(t.Path)
	if t.Image == "" || !path.IsAbs(t.MountPath) || !byCommand && !byPath {
		b.refuse("tools", "needs an image, an absolute mountPath, and either an absolute path or a command")
	}
	b.result.DeferTools = t.ImageUpdate == v1alpha1.ToolsDeferred
	const target = "/" + ToolsVolume
	command := t.Command
	if len(command) == 0 {
		command = []string{"cp", "-R", path.Clean(t.Path) + "/.", target}
	}
	// With the main container's resources and security context, it passes the same quotas and policies.
	main := pod.Containers[0]
	pod.InitContainers = slices.Insert(pod.InitContainers, 0, corev1.Container{
		Name: ToolsContainer, Image: t.Image, Command: command,
		Resources: main.Resources, SecurityContext: main.SecurityContext,
		VolumeMounts: []corev1.VolumeMount{{Name: ToolsVolume, MountPath: target}},
	})
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: ToolsVolume, VolumeSource: corev1.VolumeSource{
		EmptyDir: &corev1.EmptyDirVolumeSource{},
	}})
	mount(pod, corev1.VolumeMount{Name: ToolsVolume, MountPath: t.MountPath})
}

// addPersistence returns the claim, if it makes one.
func (b *componentBuilder) addPersistence(pod *corev1.PodSpec) *unstructured.Unstructured {
	p := nonZero(b.settings.Persistence)
	if p == nil {
		return nil
	}
	if !path.IsAbs(p.MountPath) {
		b.refuse("persistence.mountPath", "must be an absolute path")
	}
	name := cmp.Or(p.ExistingClaim, b.objectName()+"-data")
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: dataVolume, VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name},
	}})
	mount(pod, corev1.VolumeMount{Name: dataVolume, MountPath: p.MountPath})

	if p.ExistingClaim != "" {
		if p.Size != nil || p.StorageClassName != nil || len(p.AccessModes) > 0 ||
			p.DeletionPolicy == v1alpha1.DeletionDelete {
			b.refuse("persistence.existingClaim",
				"is used as it is and never deleted: remove size, storageClassName, accessModes and deletionPolicy")
		}
		return nil
	}
	if p.Size == nil || p.Size.Sign() <= 0 {
		b.refuse("persistence", "needs a size above 0, or an existingClaim")
		return nil
	}
	if p.DeletionPolicy == v1alpha1.DeletionDelete {
		b.result.DeleteClaim = name
	}
	spec := corev1.PersistentVolumeClaimSpec{
		AccessModes:      p.AccessModes,
		StorageClassName: nonZero(p.StorageClassName),
		Resources: corev1.VolumeResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceStorage: *p.Size},
		},
	}
	if len(spec.AccessModes) == 0 {
		spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	}
	return emit(b, "v1", object.KindClaim, corev1.PersistentVolumeClaim{ObjectMeta: b.meta(name), Spec: spec})
}

func (b *componentBuilder) addService() {
	s := ptr.Deref(b.settings.Service, v1alpha1.ServiceSettings{})
	if s.Type == v1alpha1.ServiceNone {
		return
	}
	if len(b.settings.Ports) == 0 {
		if nonZero(b.entry.Service) != nil {
			b.refuse("service", "needs ports")
		}
		return
	}
	if name := b.objectName(); len(name) > validation.DNS1035LabelMaxLength {
		b.refuse("name", "with spec.namePrefix, its Service is %s, and a Service's name has at most %d characters",
			name, validation.DNS1035LabelMaxLength)
	}
	service := corev1.Service{ObjectMeta: b.meta(b.objectName()), Spec: corev1.ServiceSpec{Selector: b.selector()}}
	service.Annotations = s.Annotations
	if s.Type == v1alpha1.ServiceHeadless {
		service.Spec.ClusterIP = corev1.ClusterIPNone
	} else {
		service.Spec.Type = corev1.ServiceType(s.Type)
	}
	for i, name := range s.Ports {
		b.checkPortName(object.Index("service.ports", i), name)
	}
	for _, p := range b.settings.Ports {
		if len(s.Ports) == 0 || slices.Contains(s.Ports, p.Name) {
			service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{
				Name:       p.Name,
				Port:       p.ContainerPort,
				TargetPort: intstr.FromString(p.Name),
				Protocol:   cmp.Or(p.Protocol, corev1.ProtocolTCP),
			})
		}
	}
	emit(b, "v1", object.KindService, service)
}
