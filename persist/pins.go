package persist

import (
	"context"
	"time"
)

// Pins keeps what backups point to outside the store, which is the archive's segments.
// A holder is one series of backups, and a pin's time is only its label and order.
type Pins interface {
	// Pin runs checkpoint, and keeps all that it points to. An error fails the backup.
	Pin(ctx context.Context, holder string, at time.Time, checkpoint func() error) error
	// Release drops a holder's pins that are labelled before a time.
	Release(ctx context.Context, holder string, before time.Time) error
}

// Holder is the Pins of one series of backups, and may have none.
type Holder struct {
	Pins Pins
	Name string
}

// Pin runs the checkpoint for the backup of a time.
func (h Holder) Pin(ctx context.Context, at time.Time, checkpoint func() error) error {
	if h.Pins == nil {
		return checkpoint()
	}
	return h.Pins.Pin(ctx, h.Name, at, checkpoint)
}

// Release is for when every backup before a time is gone.
func (h Holder) Release(ctx context.Context, before time.Time) error {
	if h.Pins == nil {
		return nil
	}
	return h.Pins.Release(ctx, h.Name, before)
}
