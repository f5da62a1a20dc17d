package python

import (
	"encoding/base64"
	"fmt"
	"math/big"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Values travel as JSON. What JSON cannot say, and every map, is an object with
// one key that names the type. worker.py speaks the other side.

func encode(v value.Value) (value.Value, error) {
	if err := deep.CheckDepth(v); err != nil {
		return nil, err
	}
	return encodeChecked(v)
}

func encodeChecked(v value.Value) (value.Value, error) {
	switch v := v.(type) {
	case nil, bool, int, *big.Int, float64, string, value.Text:
		return v, nil
	case value.Bytes:
		return value.MapOf("bytes", base64.StdEncoding.EncodeToString([]byte(v))), nil
	case py.Time:
		return value.MapOf(v.TypeName(), v), nil
	case *value.Undefined:
		return value.MapOf("undefined", v.Explain()), nil
	case *value.Map:
		var pairs []value.Value
		for key, item := range v.All() {
			pairs = append(pairs, key, item)
		}
		return encodeItems("dict", pairs)
	case *value.List:
		return encodeItems(value.TypeName(v), v.Items())
	case value.Mapping:
		text, err := codec.DumpJSON(v, codec.JSONStyle{})
		return value.MapOf("json", text), err
	case value.Iterable:
		items, err := v.Items()
		if err != nil {
			return nil, err
		}
		return encodeItems("list", items)
	}
	return nil, fmt.Errorf("a value of type '%s' cannot be passed to Python", value.TypeName(v))
}

func encodeItems(tag string, items []value.Value) (_ value.Value, err error) {
	encoded := make([]value.Value, len(items))
	for i, item := range items {
		if encoded[i], err = encodeChecked(item); err != nil {
			return nil, err
		}
	}
	return value.MapOf(tag, value.NewList(encoded...)), nil
}

func decode(v value.Value) (_ value.Value, err error) {
	tagged, ok := v.(*value.Map)
	if !ok || tagged.Len() != 1 {
		return v, nil
	}
	tag, content := tagged.At(0)
	items := tagged.List(value.Str(tag))
	for i, item := range items {
		if items[i], err = decode(item); err != nil {
			return nil, err
		}
	}
	switch tag {
	case "dict":
		return value.MapOf(items...), nil
	case "tuple":
		return value.NewTuple(items...), nil
	case "bytes":
		data, err := base64.StdEncoding.DecodeString(value.Str(content))
		return value.Bytes(data), err
	case "date", "datetime":
		return codec.ParseYAML(value.Str(content))
	case "undefined":
		return value.NewUndefined(value.Str(content)), nil
	case "unsafe":
		return taint.MarkUnsafe(content), nil
	}
	return value.NewList(items...), nil
}
