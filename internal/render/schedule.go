package render

import (
	"maps"
	"reflect"
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/generate"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/policy"
)

// matchSchedules takes the entries that name a CronJob, and returns the others.
func (d *draft) matchSchedules(entries []generate.Entry) (unmatched []generate.Entry) {
	d.schedules = map[payload.Ref]generate.Entry{}
	for _, e := range entries {
		var found []payload.Ref
		for _, o := range d.revision.Objects {
			if ref := payload.RefOf(o); object.KindOf(o) == object.KindCronJob && refersTo(e.Component, ref) {
				found = append(found, ref)
			}
		}
		generated := e.Image != "" || e.Template != nil
		switch named := e.Workload != nil && e.Workload.Kind == payload.CronJob; {
		case len(found) == 0 && named:
			d.errs.AddField(e.Path+".workload", "the manifests have no such CronJob")
		case len(found) == 0, generated && !named:
			unmatched = append(unmatched, e)
		case len(found) > 1:
			d.errs.AddField(e.Path, "%q could be %s or %s: say which in workload.namespace", e.Name, found[0].ID(), found[1].ID())
		case d.schedules[found[0]].Path != "":
			d.errs.AddField(e.Path, "%s already has an entry, %s", found[0].ID(), d.schedules[found[0]].Path)
		default:
			d.schedules[found[0]] = e
			checkSchedule(e, found[0], &d.errs)
			d.refuseAfter(e.Name, found[0])
		}
	}
	return unmatched
}

// checkSchedule refuses the settings that are about pods.
func checkSchedule(e generate.Entry, ref payload.Ref, errs *object.Errors) {
	p := e.Placement
	allowed := v1alpha1.Component{Name: e.Name, Workload: e.Workload, Placement: v1alpha1.Placement{
		Selector: p.Selector, Mode: p.Mode, Weights: p.Weights, WeightBy: p.WeightBy, MaxMembers: p.MaxMembers,
	}}
	if !reflect.DeepEqual(e.Component, allowed) {
		errs.AddField(e.Path, "%s takes only placement's selector, mode, weights, weightBy and maxMembers", ref.ID())
	}
}

// refuseAfter refuses the components that would wait for a CronJob.
func (d *draft) refuseAfter(name string, ref payload.Ref) {
	for i, c := range d.spec.Components {
		if k := slices.Index(c.After, name); k >= 0 {
			d.errs.AddField(object.Index(policy.ComponentPath(i)+".after", k),
				"%s never finishes, so nothing can come after it", ref.ID())
		}
	}
}

// scheduleComponents returns the policy of each CronJob that is listed.
func (d *draft) scheduleComponents() (components []Component) {
	for _, ref := range slices.SortedFunc(maps.Keys(d.schedules), payload.Ref.Compare) {
		c := resolve(d.spec, d.schedules[ref], ref, Count{Replicas: 1}, false)
		c.Name = d.schedules[ref].Name
		components = append(components, c)
	}
	return components
}
