package controller

import (
	"context"
	"log/slog"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A maskingHandler is the one way from a run to the log. It names the resource,
// and hides the run's secrets in everything else.
type maskingHandler struct {
	next    slog.Handler
	secrets *plugin.Secrets
	request reconcile.Request
}

func (h *maskingHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.next.Enabled(ctx, level)
}

func (h *maskingHandler) Handle(ctx context.Context, record slog.Record) error {
	attrs := append(make([]slog.Attr, 0, 16), slog.String("namespace", h.request.Namespace), slog.String("name", h.request.Name))
	for attr := range record.Attrs {
		attrs = append(attrs, h.mask(attr))
	}
	masked := slog.NewRecord(record.Time, record.Level, h.secrets.Mask(record.Message), 0)
	masked.AddAttrs(attrs...)
	return h.next.Handle(ctx, masked)
}

func (h *maskingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	masked := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		masked[i] = h.mask(attr)
	}
	return &maskingHandler{next: h.next.WithAttrs(masked), secrets: h.secrets, request: h.request}
}

func (h *maskingHandler) WithGroup(name string) slog.Handler {
	return &maskingHandler{next: h.next.WithGroup(name), secrets: h.secrets, request: h.request}
}

func (h *maskingHandler) mask(attr slog.Attr) slog.Attr {
	switch v := attr.Value.Resolve(); v.Kind() {
	case slog.KindString, slog.KindAny, slog.KindGroup:
		return slog.String(attr.Key, h.secrets.Mask(v.String()))
	default:
		return attr
	}
}
