package convert

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
)

// milvusRole is one of the programs that an instance consists of, such as the query node.
type milvusRole struct {
	milvusNode
	// field is its key under spec.components.
	field string
	// written is false if the resource leaves it to the defaults.
	written bool
}

func (r milvusRole) name() string { return strings.ToLower(r.field) }
func (r milvusRole) path() string { return "spec.components." + r.field }

// servesClients reports whether the instance's Service selects the role's pods.
func (r milvusRole) servesClients() bool { return r.field == "proxy" || r.field == "standalone" }

// milvusWorkload is one Deployment: that of a role, or of one of its groups.
type milvusWorkload struct {
	role milvusRole
	// group is the zero value for a role that has none.
	group     milvusGroup
	groupPath string
	after     []string
}

func (w milvusWorkload) name() string { return strings.TrimSuffix(w.role.name()+"-"+w.group.Name, "-") }

func (w milvusWorkload) path() string {
	if w.groupPath != "" {
		return w.groupPath
	}
	return w.role.path()
}

var milvusVersion = regexp.MustCompile(`^v?(\d+)(?:\.(\d+)(?:\.\d+(?:[-+].+)?)?)?$`)

// isModern reads the version as the operator does, to which one that it cannot read is older than 2.6.
func (m *milvus) isModern() bool {
	version := m.spec.Components.Version
	if image := m.spec.Components.Image; version == "" {
		version = image[strings.LastIndex(image, ":")+1:]
		if strings.HasPrefix(version, "master-") {
			return true
		}
	}
	parts := milvusVersion.FindStringSubmatch(version)
	if parts == nil {
		m.c.advise("%s has no version in its image's tag, so it is taken to be older than 2.6, as by the operator: "+
			"if it is not, set spec.components.version", m.Object)
		return false
	}
	major, _ := strconv.Atoi(parts[1])
	minor, _ := strconv.Atoi(parts[2])
	return major > 2 || major == 2 && minor > 5
}

// allRoles returns every role that Milvus has had, by its field.
func (c milvusComponents) allRoles() map[string]milvusRole {
	roles := map[string]milvusRole{}
	for field, own := range map[string]*milvusComponent{
		"mixCoord": c.MixCoord, "rootCoord": c.RootCoord, "dataCoord": c.DataCoord, "indexCoord": c.IndexCoord,
		"queryCoord": c.QueryCoord, "indexNode": c.IndexNode, "cdc": c.CDC,
	} {
		roles[field] = milvusRole{milvusNode{milvusComponent: ptr.Deref(own, milvusComponent{})}, field, own != nil}
	}
	for field, own := range map[string]*milvusNode{
		"dataNode": c.DataNode, "queryNode": c.QueryNode, "streamingNode": c.StreamingNode,
	} {
		roles[field] = milvusRole{ptr.Deref(own, milvusNode{}), field, own != nil}
	}
	proxy, standalone := ptr.Deref(c.Proxy, milvusProxy{}), ptr.Deref(c.Standalone, milvusFront{})
	roles["proxy"] = milvusRole{milvusNode{proxy.milvusComponent, proxy.Groups}, "proxy", c.Proxy != nil}
	roles["standalone"] = milvusRole{
		milvusNode{milvusComponent: standalone.milvusComponent}, "standalone", c.Standalone != nil,
	}
	return roles
}

// milvusRoles are the roles that run.
type milvusRoles struct {
	// first changes before all others, in both directions.
	first []milvusRole
	// chain is in the order of an upgrade, and unordered has no place in it.
	chain, unordered []milvusRole
}

// roles picks the roles by the mode and the version, and lists the settings of the others as lost.
func (m *milvus) roles() milvusRoles {
	unused := m.spec.Components.allRoles()
	take := func(fields ...string) (taken []milvusRole) {
		for _, field := range fields {
			taken = append(taken, unused[field])
			delete(unused, field)
		}
		return taken
	}
	var roles milvusRoles
	if unused["cdc"].written {
		roles.first = take("cdc")
	}
	why := "does not run in standalone mode"
	if m.clustered() {
		why = "does not run with this version of Milvus, or beside the other components"
		chain, unordered := m.clusterFields()
		roles.chain, roles.unordered = take(chain...), take(unordered...)
		m.checkIdleStandalone()
		delete(unused, "standalone")
	} else {
		roles.chain = take("standalone")
	}
	for _, field := range slices.Sorted(maps.Keys(unused)) {
		if unused[field].written {
			m.lose(unused[field].path(), "%s", why)
		}
	}
	return roles
}

// clusterFields returns the roles of a cluster: those that are upgraded one after another, and the rest.
func (m *milvus) clusterFields() (chain, unordered []string) {
	c := m.spec.Components
	coordinators := []string{"mixCoord"}
	separate := c.RootCoord != nil || c.DataCoord != nil || c.IndexCoord != nil || c.QueryCoord != nil
	if separate && c.MixCoord == nil && !m.modern {
		coordinators = []string{"rootCoord", "dataCoord", "indexCoord", "queryCoord"}
	}
	var indexNode []string
	if !m.modern {
		indexNode = []string{"indexNode"}
	}
	if c.Standalone != nil && ptr.Deref(c.Standalone.Replicas, 0) != 0 {
		unordered = []string{"standalone"}
	}
	last := []string{"queryNode", "dataNode", "proxy"}
	if m.modern || ptr.Deref(c.StreamingMode, c.StreamingNode != nil) {
		return slices.Concat(coordinators, []string{"streamingNode"}, last), append(unordered, indexNode...)
	}
	return slices.Concat(indexNode, coordinators, last), unordered
}

// checkIdleStandalone lists what a cluster's standalone entry says in vain. The operator writes one with no replicas.
func (m *milvus) checkIdleStandalone() {
	entry := ptr.Deref(m.spec.Components.Standalone, milvusFront{})
	if entry.ServiceType == corev1.ServiceTypeClusterIP {
		entry.ServiceType = ""
	}
	if ptr.Deref(entry.Replicas, 0) != 0 {
		entry.milvusComponent = milvusComponent{}
	}
	entry.Replicas = nil
	if isSet(entry) {
		m.lose("spec.components.standalone", "in a cluster it runs only with replicas, and the Service is the proxy's")
	}
}

// workloads returns the Deployments of the roles, each with those that it waits for.
func (m *milvus) workloads(roles milvusRoles) []milvusWorkload {
	var all []milvusWorkload
	add := func(role milvusRole, after []string) (names []string) {
		for _, w := range m.groupsOf(role) {
			w.after = after
			all, names = append(all, w), append(names, w.name())
		}
		return names
	}
	// A downgrade turns every edge round, so there the role that goes first is written last.
	reversed := m.spec.Components.ImageUpdateMode == "rollingDowngrade"
	var first, last []string
	for _, role := range roles.first {
		if !reversed {
			first = add(role, nil)
		}
	}
	last = first
	for _, role := range roles.chain {
		last = add(role, last)
	}
	for _, role := range roles.unordered {
		last = slices.Concat(last, add(role, first))
	}
	for _, role := range roles.first {
		if reversed {
			add(role, last)
		}
	}
	return all
}

func (m *milvus) groupsOf(role milvusRole) (workloads []milvusWorkload) {
	if len(role.Groups) == 0 {
		return []milvusWorkload{{role: role}}
	}
	m.lose(role.path()+".groups", "each is a component, so its container and its label app.kubernetes.io/component "+
		"are %s-<group>, where the operator has %[1]s", role.name())
	if ptr.Deref(role.Replicas, 1) != 1 {
		m.lose(role.path()+".replicas", "each group has its own")
	}
	for i, group := range role.Groups {
		path := index(role.path()+".groups", i)
		switch {
		case len(validation.IsDNS1123Label(group.Name)) > 0:
			m.refuse(path+".name", "must be lower-case letters, digits and dashes")
		case slices.ContainsFunc(role.Groups[:i], func(g milvusGroup) bool { return g.Name == group.Name }):
			m.refuse(path+".name", "an earlier group is also named %s", group.Name)
		case group.Replicas == nil:
			m.refuse(path+".replicas", "is missing")
		}
		workloads = append(workloads, milvusWorkload{role: role, group: group, groupPath: path})
	}
	return workloads
}
