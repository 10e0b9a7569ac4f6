// Package times has the arithmetic of instants that package time lacks.
package times

import (
	"slices"
	"time"
)

// Latest returns the latest of one or more times.
func Latest(all ...time.Time) time.Time { return slices.MaxFunc(all, time.Time.Compare) }

// Seconds turns a count, such as the difference of two Unix times, into a duration.
func Seconds(n int64) time.Duration { return time.Duration(n) * time.Second }
