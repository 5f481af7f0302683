package dds

import "encoding/binary"

// Sizes and submessage ids of DDSI-RTPS 2.3, section 9.4.
const (
	datagramHeader   = 20
	submessageHeader = 4

	submessagePad       = 0x01
	submessageAckNack   = 0x06
	submessageHeartbeat = 0x07
	submessageTimestamp = 0x09
	submessageSource    = 0x0c
	submessageTarget    = 0x0e

	flagLittleEndian = 0x01
	flagFinal        = 0x02
)

// trafficObserver is told of the reliability protocol's messages to this participant.
type trafficObserver interface {
	// onAck says that reader has everything before next.
	onAck(writer entity, reader GUID, next int64)
	onHeartbeat(reader entity, writer GUID)
}

// readDatagram reports the acknowledgements and heartbeats that a datagram
// holds for the participant self. It stops at anything malformed.
func readDatagram(datagram []byte, self Prefix, observer trafficObserver) {
	if len(datagram) < datagramHeader || string(datagram[:4]) != "RTPS" {
		return
	}
	source, addressed := Prefix(datagram[8:20]), false
	for rest := datagram[datagramHeader:]; len(rest) >= submessageHeader; {
		id, flags := rest[0], rest[1]
		var order binary.ByteOrder = binary.BigEndian
		if flags&flagLittleEndian != 0 {
			order = binary.LittleEndian
		}
		size := int(order.Uint16(rest[2:]))
		rest = rest[submessageHeader:]
		if size == 0 && id != submessagePad && id != submessageTimestamp {
			size = len(rest)
		}
		if size > len(rest) {
			return
		}
		body := rest[:size]
		rest = rest[size:]

		switch {
		case id == submessageTarget && size >= 12:
			addressed = Prefix(body) == self
		case id == submessageSource && size >= 20:
			source = Prefix(body[8:])
		case id == submessageHeartbeat && addressed && size >= 8:
			observer.onHeartbeat(entity(body), source.with(entity(body[4:])))
		case id == submessageAckNack && addressed && size >= 20:
			next := int64(order.Uint32(body[8:]))<<32 | int64(order.Uint32(body[12:]))
			// A reader that has seen no heartbeat yet asks for one with an empty, non-final set.
			if opening := flags&flagFinal == 0 && next <= 1 && order.Uint32(body[16:]) == 0; !opening {
				observer.onAck(entity(body[4:]), source.with(entity(body)), next)
			}
		}
	}
}
