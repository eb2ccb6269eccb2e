package pubsub

import (
	"fmt"
	"net"
	"strings"
	"time"

	"feedline/server/command"
)

// maxShownBytes bounds the arguments in a line of MONITOR, so that a large request does not drop the monitor.
const maxShownBytes = 16 << 10

func monitor(c *command.Call, _ [][]byte) error {
	_, err := subscriberOf(c).subscribe(monitorTopic, "", c.Now)
	c.OK()
	return err
}

// Monitored reports whether any client has sent MONITOR.
func (h *Hub) Monitored() bool { return h.monitored.Load() }

// Show tells the monitors of a command. They see no admin command, and no argument that may be a password.
func (h *Hub) Show(at time.Time, db int, client net.Addr, cmd *command.Command, args [][]byte) {
	if cmd.Has(command.Admin) {
		return
	}
	line := fmt.Appendf(nil, "%d.%06d [%d %s]", at.Unix(), at.Nanosecond()/1000, db, client)
	left := maxShownBytes
	for i, arg := range args {
		if i > 0 && cmd.Has(command.BeforeAuth) {
			arg = []byte("(redacted)")
		}
		line = appendQuoted(append(line, ' '), arg[:min(len(arg), left)])
		if left -= len(arg) + 1; left < 0 {
			line = append(line, "..."...)
			break
		}
	}
	h.lock.RLock()
	defer h.lock.RUnlock()
	for c := range h.topics[monitorTopic][""] {
		c.conn.Deliver(Push{kind: monitorLine, payload: line})
	}
}

// appendQuoted escapes bytes as Redis does, which is not quite as Go does.
func appendQuoted(line, text []byte) []byte {
	line = append(line, '"')
	for _, b := range text {
		switch i := strings.IndexByte("\\\"\n\r\t\a\b", b); {
		case i >= 0:
			line = append(line, '\\', `\"nrtab`[i])
		case b < ' ' || b > '~':
			line = fmt.Appendf(line, `\x%02x`, b)
		default:
			line = append(line, b)
		}
	}
	return append(line, '"')
}
