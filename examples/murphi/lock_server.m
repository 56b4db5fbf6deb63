-- Clients ask a server for a lock, over a network that delivers messages in any order.
--
--   tstate check examples/murphi/lock_server.m --const CLIENTS=5 --symmetry
--
-- With `--const EAGER=true`, the server takes the lock back from a holder without waiting, and "exclusive" fails.

const
  CLIENTS: 3;
  EAGER: false;

type
  Client: scalarset(CLIENTS);
  Owner: union { enum { Server }, Client };
  Phase: enum { Idle, Waiting, Holding };
  Kind: enum { Request, Grant, Release };
  Message: record
    kind: Kind;
    client: Client;
  end;

var
  phase: array [Client] of Phase;
  owner: Owner;
  network: multiset [2 * CLIENTS] of Message;

procedure send(kind: Kind; client: Client);
var message: Message;
begin
  message.kind := kind;
  message.client := client;
  multisetadd(message, network);
end;

startstate
  for c: Client do phase[c] := Idle end;
  owner := Server;
  undefine network;
end;

ruleset c: Client do
  rule "ask" phase[c] = Idle ==>
    phase[c] := Waiting;
    send(Request, c);
  end;

  rule "release" phase[c] = Holding ==>
    phase[c] := Idle;
    send(Release, c);
  end;

  choose i: network do
    alias m: network[i] do
      rule "grant" m.client = c & m.kind = Request & (owner = Server | EAGER) ==>
        multisetremove(i, network);
        owner := c;
        send(Grant, c);
      end;

      rule "enter" m.client = c & m.kind = Grant ==>
        multisetremove(i, network);
        phase[c] := Holding;
      end;

      rule "reclaim" m.client = c & m.kind = Release ==>
        multisetremove(i, network);
        assert owner = c "only the owner releases the lock";
        owner := Server;
      end;
    end;
  end;
end;

invariant "exclusive"
  forall a: Client; b: Client do
    phase[a] = Holding & phase[b] = Holding -> a = b
  end;

liveness "can be free" owner = Server;
