package engine

// Member is one node of a cluster, as the leader last described it.
type Member struct {
	Name          string
	PeerAddress   string // where other nodes reach it
	ClientAddress string // what clients are given; empty until it has reported
	Voter         bool   // false for a read replica
	Leader        bool
	Running       bool   // it has reported lately
	Live          bool   // it is running, and answers reads
	Arriving      bool   // it is live, and another live member has yet to be told so
	Lagging       bool   // this node's acknowledgements do not wait for it
	Applied       uint64 // the log index that it had applied when it last reported
}

// Message is a PUBLISH on its way to the subscribers of other nodes.
type Message struct {
	Channel []byte `cbor:"1,keyasint,omitzero"`
	Payload []byte `cbor:"2,keyasint,omitzero"`
	Sharded bool   `cbor:"3,keyasint,omitzero"` // it is an SPUBLISH
}
