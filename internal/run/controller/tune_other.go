//go:build !linux

package controller

func relaxTimers() {}
