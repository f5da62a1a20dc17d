package runlog

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A maskingHandler is the one way from a run to the log. It names the resource,
// and hides the run's secrets in everything else.
type maskingHandler struct {
	next     slog.Handler
	secrets  *redact.Secrets
	resource plugin.Ref
	warnings *Warnings
}

func (h *maskingHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.next.Enabled(ctx, level)
}

func (h *maskingHandler) Handle(ctx context.Context, record slog.Record) error {
	attrs := append(make([]slog.Attr, 0, 16), slog.String("namespace", h.resource.Namespace), slog.String("name", h.resource.Name))
	for attr := range record.Attrs {
		attrs = append(attrs, h.mask(attr))
	}
	masked := slog.NewRecord(record.Time, record.Level, h.secrets.Mask(record.Message), 0)
	masked.AddAttrs(attrs...)
	if !h.warnings.isNew(masked) {
		return nil
	}
	output.RLock()
	defer output.RUnlock()
	return h.next.Handle(ctx, masked)
}

func (h *maskingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	masked := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		masked[i] = h.mask(attr)
	}
	return &maskingHandler{next: h.next.WithAttrs(masked), secrets: h.secrets, resource: h.resource, warnings: h.warnings}
}

func (h *maskingHandler) WithGroup(name string) slog.Handler {
	return &maskingHandler{next: h.next.WithGroup(name), secrets: h.secrets, resource: h.resource, warnings: h.warnings}
}

func (h *maskingHandler) mask(attr slog.Attr) slog.Attr {
	switch v := attr.Value.Resolve(); v.Kind() {
	case slog.KindAny:
		switch public := v.Any().(type) {
		case publicText:
			return slog.String(attr.Key, string(public))
		case maskedJSON:
			return slog.Any(attr.Key, json.RawMessage(public))
		}
		fallthrough
	case slog.KindString, slog.KindGroup:
		return slog.String(attr.Key, h.secrets.Mask(v.String()))
	default:
		return attr
	}
}

type publicText string

// maskedJSON is what the engine has masked already. It goes into the log's line as a value, not as a string.
type maskedJSON []byte

// Public is a field that no secret can reach, such as a file's name. Masking a
// word in it would only give away that the word is a secret.
func Public(key, text string) slog.Attr { return slog.Any(key, publicText(text)) }

// Duration is an attribute that reads as Go writes a duration.
func Duration(key string, d time.Duration) slog.Attr {
	return Public(key, max(d, 0).Round(10*time.Microsecond).String())
}
