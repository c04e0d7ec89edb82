package preview

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/internal/mask"
	"slipway.dev/slipway/internal/object"
)

// hider keeps values from Secrets out of a preview. Each has a number, so a diff still shows that one changes.
func (s *scene) hider() *strings.Replacer {
	marks := map[string]string{}
	for i, value := range s.catalog.Hidden() {
		marks[value] = fmt.Sprintf("(hidden %d)", i+1)
	}
	if len(marks) == 0 {
		return nil
	}
	return mask.WithMarks(marks)
}

// hide returns copies of some objects without those values. A diff is made of these, since YAML may fold a value.
func (s *scene) hide(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	hider := s.hider()
	if hider == nil {
		return objects
	}
	hidden := make([]*unstructured.Unstructured, len(objects))
	for i, o := range objects {
		// The outer fields keep their names, by which a diff tells objects apart and finds a Secret's values.
		content := hideFields(o.Object, hider)
		content["metadata"] = hideFields(object.Map(o.Object, "metadata"), hider)
		hidden[i] = &unstructured.Unstructured{Object: content}
		hidden[i].SetGroupVersionKind(o.GroupVersionKind())
	}
	return hidden
}

func hideFields(fields map[string]any, hider *strings.Replacer) map[string]any {
	hidden := make(map[string]any, len(fields))
	for key, field := range fields {
		hidden[key] = hideIn(field, hider)
	}
	return hidden
}

func hideIn(value any, hider *strings.Replacer) any {
	switch v := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			fields[hider.Replace(key)] = hideIn(field, hider)
		}
		return fields
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = hideIn(item, hider)
		}
		return items
	case string:
		return hider.Replace(v)
	case int64:
		if text := strconv.FormatInt(v, 10); hider.Replace(text) != text {
			return hider.Replace(text)
		}
	}
	return value
}

func hideID(id object.ID, hider *strings.Replacer) object.ID {
	if hider != nil {
		id.Namespace, id.Name = hider.Replace(id.Namespace), hider.Replace(id.Name)
	}
	return id
}

// hideInText does the same for the sentences and names of a preview.
func (s *scene) hideInText(p *Preview) {
	hider := s.hider()
	if hider == nil {
		return
	}
	hide := func(texts ...*string) {
		for _, text := range texts {
			*text = hider.Replace(*text)
		}
	}
	for i := range p.Warnings {
		w := &p.Warnings[i]
		hide(&w.Object.Namespace, &w.Object.Name, &w.Message)
	}
	for i := range p.Notes {
		hide(&p.Notes[i])
	}
	for i := range p.Components {
		c := &p.Components[i]
		hide(&c.Name, &c.Workload, &c.Treatment.Message, &c.RestartMessage)
		if c.NodeDrain != nil {
			hide(&c.NodeDrain.Message)
			for k := range c.NodeDrain.Budgets {
				hide(&c.NodeDrain.Budgets[k])
			}
		}
	}
	for i := range p.Steps {
		hide(&p.Steps[i].Component, &p.Steps[i].Workload)
	}
	if p.Blocked != nil {
		hide(&p.Blocked.Component, &p.Blocked.Message)
	}
}
