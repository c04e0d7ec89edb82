package v1alpha1

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// PodSettings describe a generated component: one that has no manifest. A component's own settings are merged over
// `spec.defaults`: maps and named lists merge by key, and an explicit `[]`, `{}` or `""` clears the default.
type PodSettings struct {
	// Image is the main container's image. A component needs one, its own or the default, to be generated.
	Image string `json:"image,omitempty"`

	// ImagePullPolicy is Always, IfNotPresent or Never.
	// +kubebuilder:validation:Enum="";Always;IfNotPresent;Never
	ImagePullPolicy *corev1.PullPolicy `json:"imagePullPolicy,omitempty"`

	// ImagePullSecrets name the Secrets for pulling images. They merge by name.
	// +optional
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitzero" patchMergeKey:"name"`

	// Command replaces the image's entrypoint.
	// +optional
	Command []string `json:"command,omitzero"`

	// Args are the command's arguments.
	// +optional
	Args []string `json:"args,omitzero"`

	// WorkingDir replaces the image's working directory.
	WorkingDir *string `json:"workingDir,omitempty"`

	// TerminationMessagePolicy, set to FallbackToLogsOnError, shows the end of a failed main container's log in its status.
	// +kubebuilder:validation:Enum="";File;FallbackToLogsOnError
	TerminationMessagePolicy *corev1.TerminationMessagePolicy `json:"terminationMessagePolicy,omitempty"`

	// Env sets the main container's variables. They merge by name, the defaults first.
	// +optional
	Env []corev1.EnvVar `json:"env,omitzero" patchMergeKey:"name"`

	// EnvFrom turns whole ConfigMaps and Secrets into variables.
	// +optional
	EnvFrom []corev1.EnvFromSource `json:"envFrom,omitzero"`

	// Credentials turns the keys of a Secret into variables.
	Credentials *Credentials `json:"credentials,omitempty"`

	// Config maps the absolute path of each file in the main container to its content. Where the defaults have the
	// same path and it ends in .yaml, .yml or .json, the two are merged, and a null removes a key.
	// +optional
	Config map[string]string `json:"config,omitzero"`

	// Resources are the main container's requests and limits.
	Resources *Resources `json:"resources,omitempty"`

	// Ports are the main container's ports. Each needs a name, and they merge by it. A component with ports gets a
	// Service, and sleeps before it stops so that load balancers can drain.
	// +optional
	Ports []corev1.ContainerPort `json:"ports,omitzero" patchMergeKey:"name"`

	// Service tunes the Service, which has the Deployment's name.
	Service *ServiceSettings `json:"service,omitempty"`

	// Health gives the main container a startup, a liveness and a readiness probe.
	Health *Health `json:"health,omitempty"`

	// StartupProbe tunes or replaces the one from `health`. `{}` removes it.
	StartupProbe *corev1.Probe `json:"startupProbe,omitempty"`

	// LivenessProbe tunes or replaces the one from `health`. `{}` removes it.
	LivenessProbe *corev1.Probe `json:"livenessProbe,omitempty"`

	// ReadinessProbe tunes or replaces the one from `health`. `{}` removes it.
	ReadinessProbe *corev1.Probe `json:"readinessProbe,omitempty"`

	// Lifecycle holds the main container's hooks. A preStop replaces the default sleep, and `{}` removes it.
	Lifecycle *corev1.Lifecycle `json:"lifecycle,omitempty"`

	// Volumes are the pod's volumes. They merge by name.
	// +optional
	Volumes []corev1.Volume `json:"volumes,omitzero" patchMergeKey:"name"`

	// VolumeMounts are the main container's mounts. They merge by mountPath.
	// +optional
	VolumeMounts []corev1.VolumeMount `json:"volumeMounts,omitzero" patchMergeKey:"mountPath"`

	// Persistence mounts a PersistentVolumeClaim in the main container.
	Persistence *Persistence `json:"persistence,omitempty"`

	// Tools copies helper programs from another image before the pod starts.
	Tools *Tools `json:"tools,omitempty"`

	// Sidecars run beside the main container. They merge by name, and then field by field.
	// +optional
	Sidecars []corev1.Container `json:"sidecars,omitzero" patchMergeKey:"name"`

	// InitContainers run first, after `tools`. They merge by name, and then field by field.
	// +optional
	InitContainers []corev1.Container `json:"initContainers,omitzero" patchMergeKey:"name"`

	// PodLabels are added to the pods.
	// +optional
	PodLabels map[string]string `json:"podLabels,omitzero"`

	// PodAnnotations are added to the pods.
	// +optional
	PodAnnotations map[string]string `json:"podAnnotations,omitzero"`

	// NodeSelector picks nodes by their labels.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitzero"`

	// Affinity is the pod's affinity. A pod term with no labelSelector means this component's pods.
	Affinity *corev1.Affinity `json:"affinity,omitempty"`

	// Tolerations are the pod's tolerations.
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitzero"`

	// TopologySpreadConstraints merge by topologyKey. One with no labelSelector means this component's pods.
	// +optional
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitzero" patchMergeKey:"topologyKey"`

	// SchedulerName names the pods' scheduler.
	SchedulerName *string `json:"schedulerName,omitempty"`

	// PriorityClassName names the pods' PriorityClass.
	PriorityClassName *string `json:"priorityClassName,omitempty"`

	// ServiceAccountName names the pods' ServiceAccount, which Slipway does not create.
	ServiceAccountName *string `json:"serviceAccountName,omitempty"`

	// AutomountServiceAccountToken says whether the pods get that account's token.
	AutomountServiceAccountToken *bool `json:"automountServiceAccountToken,omitempty"`

	// SecurityContext is the main container's security context.
	SecurityContext *corev1.SecurityContext `json:"securityContext,omitempty"`

	// PodSecurityContext is the pod's security context.
	PodSecurityContext *corev1.PodSecurityContext `json:"podSecurityContext,omitempty"`

	// Strategy is the Deployment's strategy. Default: Recreate with a single-writer volume, otherwise RollingUpdate.
	Strategy *appsv1.DeploymentStrategy `json:"strategy,omitempty"`

	// MinReadySeconds is how long a pod must be ready before it counts.
	// +kubebuilder:validation:Minimum=0
	MinReadySeconds *int32 `json:"minReadySeconds,omitempty"`

	// TerminationGracePeriodSeconds is how long a pod has to stop, its preStop hook included.
	// +kubebuilder:validation:Minimum=0
	TerminationGracePeriodSeconds *int64 `json:"terminationGracePeriodSeconds,omitempty"`
}

// Resources are a container's requests and limits. `{}` clears either.
type Resources struct {
	// Requests is what the container is sure to get.
	// +optional
	Requests corev1.ResourceList `json:"requests,omitzero"`
	// Limits is the most that it may use.
	// +optional
	Limits corev1.ResourceList `json:"limits,omitzero"`
}

// Credentials turns the keys of a Secret into variables.
type Credentials struct {
	// Secret names a Secret in the component's namespace, among the manifests or already in each member.
	Secret string `json:"secret,omitempty"`
	// Env maps each variable's name to a key of the Secret. Default: every key, under its own name.
	// +optional
	Env map[string]string `json:"env,omitzero"`
}

// ServiceSettings tune a generated component's Service.
type ServiceSettings struct {
	// Type is ClusterIP (the default), NodePort, LoadBalancer, Headless, or None for no Service.
	Type ServiceType `json:"type,omitempty"`
	// Ports names the ports to expose. Default: all.
	// +optional
	Ports []string `json:"ports,omitzero"`
	// Annotations are added to the Service.
	// +optional
	Annotations map[string]string `json:"annotations,omitzero"`
}

// ServiceType is a type of Service, Headless or None.
// +kubebuilder:validation:Enum=ClusterIP;NodePort;LoadBalancer;Headless;None
type ServiceType string

// The service types that Kubernetes spells otherwise.
const (
	ServiceHeadless ServiceType = "Headless"
	ServiceNone     ServiceType = "None"
)

// Health says where a component answers probes.
type Health struct {
	// Port is a number, or the name of one of `ports`.
	Port *intstr.IntOrString `json:"port,omitempty"`
	// Path is fetched with HTTP GET. Without one, the probes open a TCP connection.
	Path *string `json:"path,omitempty"`
}

// Persistence mounts a claim: a new one named <component>-data, or an existing one. Its volume is named slipway-data.
type Persistence struct {
	// MountPath is where the main container sees the volume.
	MountPath string `json:"mountPath,omitempty"`
	// ExistingClaim names a claim to use instead of a new one.
	ExistingClaim string `json:"existingClaim,omitempty"`
	// Size is the size of a new claim.
	Size *resource.Quantity `json:"size,omitempty"`
	// StorageClassName is the class of a new claim. Default: the member's default class.
	StorageClassName *string `json:"storageClassName,omitempty"`
	// AccessModes are those of a new claim. Default: ReadWriteOnce.
	// +optional
	// +kubebuilder:validation:items:Enum=ReadWriteOnce;ReadWriteOncePod;ReadWriteMany;ReadOnlyMany
	AccessModes []corev1.PersistentVolumeAccessMode `json:"accessModes,omitzero"`
	// DeletionPolicy, set to Delete, removes a new claim and its data with the component. Default: Keep.
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// Tools runs an init container that fills a volume, named slipway-tools, for the main container.
type Tools struct {
	// Image holds the helpers.
	Image string `json:"image,omitempty"`
	// Path is the directory in that image whose content is copied, with the image's own `cp`.
	Path string `json:"path,omitempty"`
	// Command replaces `path`, for an image with no `cp`. It finds the volume at /slipway-tools.
	// +optional
	Command []string `json:"command,omitzero"`
	// MountPath is where the main container sees the helpers.
	MountPath string `json:"mountPath,omitempty"`
	// ImageUpdate says when pods get a new image of the helpers. Immediate (the default) replaces them, and Deferred
	// waits until they are replaced for another reason.
	ImageUpdate ToolsImageUpdate `json:"imageUpdate,omitempty"`
}

// ToolsImageUpdate is Immediate or Deferred.
// +kubebuilder:validation:Enum=Immediate;Deferred
type ToolsImageUpdate string

// When pods get a new image of their helpers.
const (
	ToolsImmediate ToolsImageUpdate = "Immediate"
	ToolsDeferred  ToolsImageUpdate = "Deferred"
)
