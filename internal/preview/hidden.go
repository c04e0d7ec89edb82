package preview

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/internal/mask"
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
		content, _ := hideIn(o.Object, hider).(map[string]any)
		hidden[i] = &unstructured.Unstructured{Object: content}
		hidden[i].SetGroupVersionKind(o.GroupVersionKind())
	}
	return hidden
}

func hideIn(value any, hider *strings.Replacer) any {
	switch v := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			fields[key] = hideIn(field, hider)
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

// hideInText does the same for the sentences of a preview.
func (s *scene) hideInText(p *Preview) {
	hider := s.hider()
	if hider == nil {
		return
	}
	for i := range p.Warnings {
		p.Warnings[i].Message = hider.Replace(p.Warnings[i].Message)
	}
	for i := range p.Notes {
		p.Notes[i] = hider.Replace(p.Notes[i])
	}
}
