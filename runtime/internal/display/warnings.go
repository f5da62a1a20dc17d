package display

import (
	"context"
	"io"
	"log/slog"
)

// Warnings returns a logger that writes warnings and errors as "[WARNING]: place: message".
func Warnings(output io.Writer, mask func(string) string) *slog.Logger {
	return slog.New(warnings{output, mask})
}

type warnings struct {
	output io.Writer
	mask   func(string) string
}

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (w warnings) WithAttrs([]slog.Attr) slog.Handler             { return w }
func (w warnings) WithGroup(string) slog.Handler                  { return w }

func (w warnings) Handle(_ context.Context, record slog.Record) error {
	text := record.Message
	for attr := range record.Attrs {
		if attr.Key == "at" {
			text = attr.Value.String() + ": " + text
		} else {
			text += " " + attr.String()
		}
	}
	_, err := io.WriteString(w.output, "[WARNING]: "+w.mask(text)+"\n")
	return err
}
