package apps

import (
	"errors"
	"fmt"
)

// Code is one of hri_bridge/msg/AppCodes.
type Code int32

// The codes.
const (
	Success              Code = 0
	BadRequest           Code = 400
	NotFound             Code = 404
	NotRunning           Code = 430
	InternalError        Code = 500
	AppInvalid           Code = 510
	MultiappNotSupported Code = 511
)

// Refusal is why an app was not started or stopped.
type Refusal struct {
	Code    Code
	Message string
}

func (r *Refusal) Error() string { return r.Message }

func refuse(code Code, format string, args ...any) *Refusal {
	return &Refusal{code, fmt.Sprintf(format, args...)}
}

// CodeOf is the code of an error from this package.
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Code
	} else if err != nil {
		return InternalError
	}
	return Success
}

// Level is how much a Status matters.
type Level uint8

// The levels.
const (
	Info Level = iota
	Warn
	Error
)

// Status is something that happened to an app, as hri_bridge/msg/AppStatus.
type Status struct {
	Level Level  `json:"type"`
	Text  string `json:"status"`
}
