package sources

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/app"
	"slipway.dev/slipway/test/fleet"
)

const afterMigration = "components: [{name: web, after: [migrate]"

// shop has a value that no second rendering would repeat.
var shop = files{
	"values.yaml":          "currency: USD",
	"templates/web.yaml":   app.Deployment("web", "{{ .Values.tag }}", 1),
	"templates/job.yaml":   job("migrate", "{{ substr 0 1 (toString .Values.tag) }}"),
	"templates/built.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: built}, data: {id: {{ randAlpha 12 | quote }} }}",
}

func builtIn(t *testing.T, a *app.App, member int) string {
	t.Helper()
	built, err := sandbox.Members[member].Client.CoreV1().ConfigMaps(a.Name).Get(t.Context(), "built", metav1.GetOptions{})
	must(t, err)
	return built.Data["id"]
}

func environments(t *testing.T, name string) (staging, production *app.App, toStaging func(code int, tag string), spec string) {
	staging, production = newApp(t, name+"-staging"), newApp(t, name)
	chart := writeChart(t, "1.0.0", shop)
	toStaging = func(code int, tag string) {
		t.Helper()
		withChart(t, staging, code, "apply", inStaging+"\nrollout: {deadline: 10s}\n"+afterMigration+"}]", chart, "--set", "tag="+tag)
	}
	return staging, production, toStaging, from("{release: {name: %s}}", staging.Name) + inProduction + "\n" + afterMigration + ", replicas: 4}]\n"
}

func TestProductionGetsOnlyWhatIsPromoted(t *testing.T) {
	t.Parallel()
	staging, production, toStaging, spec := environments(t, "promoted")
	promote := func(code int, flags ...string) fleet.Result {
		return production.Do(code, "promote", append(flags, "--from", staging.Name, "--wait", "--timeout", "4m")...)
	}
	toStaging(done, "1")
	production.Apply(done, spec)
	promote(done)

	toStaging(failed, "2-broken")
	must(t, lacking(promote(failed).Stderr, "has not completed"))
	must(t, lacking(promote(failed, "--revision", statusOf(t, staging).SpecRevision).Stderr, "has failed there"))
	toStaging(done, "3")
	must(t, lacking(production.Apply(done, spec).Stderr, "stays promoted"))
	expect(t, "pods before the promotion", started(production), []string{"migrate:1", "web:1"})

	production.Pods.Mark()
	promote(done)
	expect(t, "pods of the promotion", started(production), []string{"migrate:3", "web:3"})
	expect(t, "migrations", len(production.Pods.History().Where(isMigration).Started()), 1)
	expect(t, "migrations in staging", len(staging.Pods.History().Where(isMigration).Where(app.Tagged("3")).Started()), 1)
	expect(t, "production", running(production), map[string]int{"member-2 web:3": 2, "member-3 web:3": 2})
	expect(t, "staging", running(staging), map[string]int{"member-1 web:3": 1})
	must(t, lacking(staging.Do(invalid, "promote", "--from", production.Name).Stderr, "cycle"))
}

func TestAPromotedRevisionIsWhatStagingRan(t *testing.T) {
	t.Parallel()
	production, chart := newApp(t, "same"), writeChart(t, "1.0.0", shop)
	// Both environments have the same namespace in their members.
	staging := strings.Replace(production.Input(inStaging+"\nimages: [{name: example.com/web, newTag: '7'}]"), "{name: same}", "{name: same-staging}", 1)
	sandbox.MustSlipway(t, staging, "apply", "-f", "-", "--chart", chart, "--set", "tag=1", "--wait", "--timeout", "4m")
	production.Apply(done, from("{release: {name: same-staging}}")+inProduction+"\ncomponents: [{name: web, replicas: 2}]\n"+
		"overrides: [{selector: {matchLabels: {region: us}}, patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: built}, data: {id: us}}'}]}]")

	expect(t, "what was rendered", []string{builtIn(t, production, 1), builtIn(t, production, 2)}, []string{builtIn(t, production, 0), "us"})
	podOf := func(member int) corev1.PodSpec {
		d, err := sandbox.Members[member].Client.AppsV1().Deployments(production.Name).Get(t.Context(), "web", metav1.GetOptions{})
		must(t, err)
		return d.Spec.Template.Spec
	}
	expect(t, "the pods' spec", podOf(1), podOf(0))
	expect(t, "pods", running(production), map[string]int{"member-1 web:7": 1, "member-2 web:7": 1, "member-3 web:7": 1})
}

func isMigration(p fleet.Pod) bool { return strings.Contains(p.Image, "migrate") }

func TestAFollowerFinishesBeforeItTakesMore(t *testing.T) {
	t.Parallel()
	staging, production, toStaging, spec := environments(t, "followed")
	toStaging(done, "1")
	production.Apply(done, spec+gated)
	toStaging(done, "2")
	second := statusOf(t, staging).StableRevision
	awaitPin(t, production, second)
	wait(production, approval)

	toStaging(done, "3")
	toStaging(failed, "4-broken")
	awaitPin(t, production, second)
	production.Do(done, "approve")
	awaitPin(t, production, statusOf(t, staging).StableRevision)
	wait(production, approval)
	production.Do(done, "approve", "--wait", "--timeout", "4m")
	expect(t, "pods", started(production), []string{"migrate:1", "web:1", "migrate:2", "web:2", "migrate:3", "web:3"})
}

func TestAMemberGetsItsAddOnsFirst(t *testing.T) {
	t.Parallel()
	addOn, a := newApp(t, "add-on"), newApp(t, "dependent")
	a.Submit("dependsOn: [{name: add-on}]", app.Deployment("web", "1", 1))
	awaitCondition(t, a, v1alpha1.ConditionReady, "default/add-on", "does not exist")
	must(t, lacking(addOn.Apply(invalid, "dependsOn: [{name: dependent}]", app.Deployment("agent", "1", 1)).Stderr, "cycle"))

	addOn.Apply(done, "placement: {selector: {matchLabels: {env: staging}}}", app.Deployment("agent", "1", 1))
	await(t, "pods", map[string]int{"member-1 web:1": 1}, func() map[string]int { return running(a) })
	addOn.Apply(done, "placement: {}", app.Deployment("agent", "1", 1))
	wait(a, done)
	for _, p := range a.Pods.History().Started() {
		if needed := addOn.Pods.History().In(p.Member).Started()[0]; !needed.BecameReady.Before(p.Created) {
			t.Errorf("%s got the application before its add-on was ready", p.Member)
		}
	}
	expect(t, "pods", len(running(a)), 3)
}

func TestRunOnceWorkThroughADrain(t *testing.T) {
	a := newApp(t, "once")
	const spec = "placement: {mode: Split}\n" + afterMigration + "}, {name: report}]\n" +
		"rollout: {waves: [{name: staging, selector: {matchLabels: {env: staging}}, approval: {}}]}"
	const report = "{apiVersion: batch/v1, kind: CronJob, metadata: {name: report}, spec: {schedule: '0 0 1 1 *', jobTemplate: " +
		"{spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: 'example.com/report:1'}]}}}}}}"
	manifests := func(tag string) []string { return []string{app.Deployment("web", tag, 6), job("migrate", tag), report} }
	scheduledIn := func() (members []string) {
		for _, m := range sandbox.Members {
			_, err := m.Client.BatchV1().CronJobs(a.Name).Get(t.Context(), "report", metav1.GetOptions{})
			if !apierrors.IsNotFound(err) {
				members = append(members, m.Name)
			}
		}
		return members
	}
	must(t, lacking(sandbox.MustSlipway(t, a.Input(spec, manifests("1")...), "plan", "-f", "-").Stdout, "moves replicas between them"))
	a.Apply(done, spec, manifests("1")...)
	first := scheduledIn()
	expect(t, "members with the CronJob", len(first), 1)

	for _, member := range slices.Compact([]string{"member-1", first[0]}) {
		sandbox.MustSlipway(t, "", "drain", member, "--timeout", "4m")
		if now := scheduledIn(); len(now) != 1 || now[0] == member {
			t.Fatalf("with %s drained, the CronJob is in %v", member, now)
		}
		sandbox.MustSlipway(t, "", "uncordon", member)
		await(t, "pods that are back", 2, func() int { return running(a)[member+" web:1"] })
		wait(a, done)
	}
	expect(t, "migrations", len(a.Pods.History().Where(isMigration).Started()), 1)

	a.Pods.Mark()
	a.Apply(approval, spec, manifests("2")...)
	expect(t, "pods before the gate", started(a), []string{"migrate:2", "web:2"})
	a.Do(done, "approve", "--wait", "--timeout", "4m")
	migrations := a.Pods.History().Where(isMigration).Started()
	expect(t, "the migrations' members", []any{len(migrations), migrations[0].Member}, []any{1, "member-1"})
	a.Do(done, "delete")
}
