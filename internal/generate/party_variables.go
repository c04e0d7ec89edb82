package generate

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

// maxVariable leaves room for a name in the 128 KiB that Linux allows one variable.
const maxVariable = 131000

// These are the JSON that Kuscia applications read. Empty values are written out.
type (
	clusterDefine struct {
		Parties         []clusterParty `json:"parties"`
		SelfPartyIdx    int            `json:"selfPartyIdx"`
		SelfEndpointIdx int            `json:"selfEndpointIdx"`
	}
	clusterParty struct {
		Name     string           `json:"name"`
		Role     string           `json:"role"`
		Services []clusterService `json:"services"`
	}
	clusterService struct {
		PortName  string   `json:"portName"`
		Endpoints []string `json:"endpoints"`
	}
	allocatedPorts struct {
		Ports []allocatedPort `json:"ports"`
	}
	allocatedPort struct {
		Name     string                `json:"name"`
		Port     int32                 `json:"port"`
		Scope    v1alpha1.PortScope    `json:"scope"`
		Protocol v1alpha1.PortProtocol `json:"protocol"`
	}
)

func (p *partyBuilder) variables(spec *v1alpha1.ReleaseSpec, parties []*partyBuilder) map[string]string {
	values := map[string]string{"KUSCIA_DOMAIN_ID": p.domain(), "INPUT_CONFIG": spec.Input}
	if spec.AppType == v1alpha1.AppTypeServing {
		values["SERVING_ID"] = p.component.release
	}
	ports := allocatedPorts{Ports: []allocatedPort{}}
	for _, port := range p.ports {
		ports.Ports = append(ports.Ports, allocatedPort{port.Name, port.Port, port.Scope, port.Protocol})
		values[PortVariable(port.Name)] = strconv.Itoa(int(port.Port))
	}
	define := clusterDefine{SelfPartyIdx: slices.Index(parties, p)}
	for _, other := range parties {
		services := []clusterService{}
		for _, port := range other.ports {
			if other.allows(p, port) {
				services = append(services, clusterService{port.Name, []string{other.address(p, port)}})
			}
		}
		define.Parties = append(define.Parties, clusterParty{other.domain(), other.role(), services})
	}
	// Strings and numbers always encode.
	portsJSON, _ := json.Marshal(ports)
	defineJSON, _ := json.Marshal(define)
	if len(defineJSON) > maxVariable {
		p.refuse("CLUSTER_DEFINE would have %d bytes, and a variable holds %d", len(defineJSON), maxVariable)
	}
	values["ALLOCATED_PORTS"] = string(portsJSON)
	values["CLUSTER_DEFINE"] = string(defineJSON)
	return values
}

// addVariables puts the variables first in every container, so that others can refer to them.
func (p *partyBuilder) addVariables(values map[string]string) {
	var ours []corev1.EnvVar
	for _, name := range slices.Sorted(maps.Keys(values)) {
		// The kubelet would expand $(NAME), and halve $$.
		ours = append(ours, corev1.EnvVar{Name: name, Value: strings.ReplaceAll(values[name], "$", "$$")})
	}
	add := func(env *[]corev1.EnvVar) {
		for _, v := range *env {
			if _, taken := values[v.Name]; taken {
				p.refuse("%s sets the variable %s, which Slipway gives to every party", p.name(), v.Name)
			}
		}
		*env = slices.Concat(ours, *env)
	}
	add(&p.component.settings.Env)
	for _, c := range p.otherContainers() {
		add(&c.Env)
	}
}

// PortVariable names the variable that holds a port's number.
func PortVariable(port string) string {
	return "KUSCIA_PORT_" + strings.ToUpper(strings.ReplaceAll(port, "-", "_")) + "_NUMBER"
}

// IsVariable reports whether a name is one that Slipway may give a party, so that no private value is needed for it.
func IsVariable(name string) bool {
	fixed := []string{"KUSCIA_DOMAIN_ID", "INPUT_CONFIG", "SERVING_ID", "ALLOCATED_PORTS", "CLUSTER_DEFINE"}
	return slices.Contains(fixed, name) || strings.HasPrefix(name, "KUSCIA_PORT_") && strings.HasSuffix(name, "_NUMBER")
}
