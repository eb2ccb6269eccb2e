package server

// muting is CLIENT REPLY. Commands run and are pipelined as ever, and their output is dropped in place of being sent.
type muting struct {
	on bool
	// requests is how many more must end before replies resume, or 0 if only CLIENT REPLY ON does that.
	requests int
}

// Mute drops the replies from the current command's on.
func (c *Conn) Mute() { c.setMuting(muting{on: true}) }

// SkipReply drops the reply of the current command and that of the next.
func (c *Conn) SkipReply() {
	if !c.muting.on || c.muting.requests > 0 {
		c.setMuting(muting{on: true, requests: 2})
	}
}

// Unmute ends either.
func (c *Conn) Unmute() { c.setMuting(muting{}) }

func (c *Conn) setMuting(m muting) {
	c.flush() // earlier replies go, or not, by the earlier setting
	c.muting, c.replyStart = m, len(c.Out)
}

// countMuted follows each request that has been run or gathered.
func (c *Conn) countMuted() {
	if c.muting.requests > 1 {
		c.muting.requests--
	} else if c.muting.requests == 1 && !c.Blocked() {
		c.Unmute()
	}
}

// AwaitWrites returns once the connection's writes are durable, having sent their replies.
func (c *Conn) AwaitWrites() { c.sendPart(c.sendDurable) }
