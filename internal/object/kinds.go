package object

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kinds that Slipway treats specially, as KindOf names them.
const (
	KindNamespace   = "Namespace"
	KindConfigMap   = "ConfigMap"
	KindSecret      = "Secret"
	KindService     = "Service"
	KindClaim       = "PersistentVolumeClaim"
	KindCRD         = "CustomResourceDefinition.apiextensions.k8s.io"
	KindAutoscaler  = "HorizontalPodAutoscaler.autoscaling"
	KindDeployment  = "Deployment.apps"
	KindStatefulSet = "StatefulSet.apps"
	KindCronJob     = "CronJob.batch"
	KindDaemonSet   = "DaemonSet.apps"

	// KindScaledObject is KEDA's autoscaler.
	KindScaledObject = "ScaledObject.keda.sh"
)

// KindOf returns an object's kind with its group, such as "Deployment.apps".
func KindOf(o *unstructured.Unstructured) string { return o.GroupVersionKind().GroupKind().String() }

// IsClusterScoped reports whether a kind is built in and has no namespace. It decides which objects get the default
// namespace, so adding a kind changes the revision ID of the Releases that hold one.
func IsClusterScoped(gk schema.GroupKind) bool {
	among := func(kinds ...string) bool { return slices.Contains(kinds, gk.Kind) }
	switch gk.Group {
	case "":
		return among("Namespace", "Node", "PersistentVolume", "ComponentStatus")
	case "admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io",
		"flowcontrol.apiserver.k8s.io", "node.k8s.io", "storagemigration.k8s.io":
		return true
	case "rbac.authorization.k8s.io":
		return among("ClusterRole", "ClusterRoleBinding")
	case "storage.k8s.io":
		return among("StorageClass", "CSIDriver", "CSINode", "VolumeAttachment", "VolumeAttributesClass")
	case "networking.k8s.io":
		return among("IngressClass", "IPAddress", "ServiceCIDR")
	case "certificates.k8s.io":
		return among("CertificateSigningRequest", "ClusterTrustBundle")
	case "resource.k8s.io":
		return among("DeviceClass", "DeviceTaintRule", "ResourceSlice")
	case "scheduling.k8s.io":
		return among("PriorityClass")
	case "policy":
		return among("PodSecurityPolicy")
	}
	return false
}
