package manifest

import (
	"bytes"
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// pending holds objects until the whole input is known to be good. Past the start of a large input it holds them as
// JSON, since maps take up to fifty times the memory of their text, and a fault may come on the last line.
type pending struct {
	objects []Object
	// packed holds, by index, the JSON of the objects that have no content for now.
	packed map[int][]byte
	size   int
}

func (s *pending) add(dec *Decoder, o Object) {
	if dec.used.values <= largeValues {
		s.objects = append(s.objects, o)
		return
	}
	data, err := compactJSON(o)
	if err != nil {
		dec.Addf(o.Position, "%s cannot be written as JSON", o)
		return
	}
	if s.size += len(data); s.size > MaxTotalBytes {
		dec.refuseSize(o.Position)
		return
	}
	if s.packed == nil {
		s.packed = map[int][]byte{}
	}
	s.packed[len(s.objects)] = data
	s.objects = append(s.objects, Object{&unstructured.Unstructured{}, o.Position, o.Status})
}

// unpack returns the objects in the order in which they were added.
func (s *pending) unpack() ([]Object, error) {
	for i, data := range s.packed {
		if o := s.objects[i]; utiljson.Unmarshal(data, &o.Object) != nil {
			return nil, Errors{{o.Position, "the object cannot be read back from JSON"}}
		}
		delete(s.packed, i)
	}
	return s.objects, nil
}

// compactJSON returns an object as one line.
func compactJSON(o Object) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(o.Object)
	return line.Bytes(), err
}
