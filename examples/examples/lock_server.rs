//! Tests a real server from its model. The server gives a lock to its clients over TCP, in the order that they ask, and
//! has a thread for each. One version has a planted bug.
//!
//! First the model makes tests, which drive the server. Then clients race, and the server's log is validated.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use tstate::{Cover, Divergence, Error, ErrorKind, Explorer, Pack, SavedTrace, Sink, System};

const CLIENTS: u8 = 3;

#[derive(Clone, Pack)]
struct State {
    /// The first has the lock, and the others wait.
    queue: Vec<u8>,
}

struct Model;

impl System for Model {
    type State = State;

    fn init(&self, out: &mut Sink<State>) {
        out.push(State { queue: Vec::new() });
    }

    fn succ(&self, State { queue }: &State, out: &mut Sink<State>) {
        for client in 0..CLIENTS {
            let others = State { queue: queue.iter().copied().filter(|&other| other != client).collect() };
            if !queue.contains(&client) {
                out.step(("ask", client), State { queue: [&queue[..], &[client]].concat() });
            } else if queue[0] == client {
                out.step(("release", client), others.clone());
            }
            out.step(("hang_up", client), others);
        }
    }
}

#[derive(Default)]
struct Server {
    is_buggy: bool,
    queue: Vec<u8>,
    log: String,
}

impl Server {
    /// Starts one on a free port of this machine. It runs until the program ends.
    fn start(is_buggy: bool) -> io::Result<(SocketAddr, Arc<Mutex<Self>>)> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let address = listener.local_addr()?;
        let server = Arc::new(Mutex::new(Self { is_buggy, ..Self::default() }));
        let shared = server.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                thread::spawn(move || Self::serve(&shared, &stream));
            }
        });
        Ok((address, server))
    }

    /// A client sends its number, and then requests. The answer to each is the queue.
    fn serve(server: &Mutex<Self>, mut stream: &TcpStream) -> io::Result<()> {
        let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
        let client = lines.next().unwrap_or_default().parse().map_err(io::Error::other)?;
        for request in lines.chain(["hang_up".into()]) {
            let answer = server.lock().expect("no thread panics").handle(&request, client);
            stream.write_all(answer.as_bytes())?;
        }
        Ok(())
    }

    fn handle(&mut self, request: &str, client: u8) -> String {
        let place = self.queue.iter().position(|&other| other == client);
        let mut is_step = true;
        match (request, place) {
            ("ask", None) => self.queue.push(client),
            // The bug: the last in the queue takes the place of a client that goes away.
            ("hang_up", Some(place)) if self.is_buggy => _ = self.queue.swap_remove(place),
            ("release", Some(place @ 0)) | ("hang_up", Some(place)) => _ = self.queue.remove(place),
            ("hang_up", None) => {}
            _ => is_step = false,
        }
        if is_step {
            let queue = &self.queue;
            self.log += &format!(r#"{{"action": "{request}", "process": {client}, "state": {{"queue": {queue:?}}}}}"#);
            self.log.push('\n');
        }
        self.queue.iter().map(|client| format!("{client} ")).chain(["\n".into()]).collect()
    }
}

struct Client(BufReader<TcpStream>);

impl Client {
    fn connect(address: SocketAddr, number: usize) -> io::Result<Self> {
        let mut stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        stream.write_all(format!("{number}\n").as_bytes())?;
        Ok(Self(BufReader::new(stream)))
    }

    fn request(&mut self, request: &str) -> io::Result<State> {
        match request {
            "hang_up" => self.0.get_ref().shutdown(Shutdown::Write)?,
            _ => self.0.get_mut().write_all(format!("{request}\n").as_bytes())?,
        }
        let mut answer = String::new();
        self.0.read_line(&mut answer)?;
        let queue = answer.split_whitespace().map(str::parse).collect::<Result<_, _>>();
        Ok(State { queue: queue.map_err(io::Error::other)? })
    }
}

/// Runs one test against a new server.
fn run_test(test: &SavedTrace, is_buggy: bool) -> io::Result<Result<(), Divergence>> {
    let (address, _) = Server::start(is_buggy)?;
    let connect = |number| Client::connect(address, number);
    let mut clients = (0..CLIENTS.into()).map(connect).collect::<io::Result<Vec<_>>>()?;
    Ok(test.replay_with(|_, step| -> io::Result<State> {
        let number = step.action().and_then(|action| action.process()).unwrap_or(0);
        let request = step.action().map_or("look", |action| action.name());
        let state = clients[number].request(request)?;
        if request == "hang_up" {
            clients[number] = connect(number)?;
        }
        Ok(state)
    }))
}

/// Lets the clients race for the lock, and gives the server's log.
fn race() -> io::Result<String> {
    let (address, server) = Server::start(false)?;
    let compete = move |number: u8| {
        let mut client = Client::connect(address, number.into())?;
        for _ in 0..20 {
            let mut state = client.request("ask")?;
            while state.queue[0] != number {
                state = client.request("look")?;
            }
            client.request("release")?;
        }
        client.request("hang_up")
    };
    for racer in Vec::from_iter((0..CLIENTS).map(|number| thread::spawn(move || compete(number)))) {
        racer.join().expect("no thread panics")?;
    }
    Ok(server.lock().expect("no thread panics").log.clone())
}

/// Prints the story.
pub fn main() -> Result<(), Error> {
    let failed = |cause: io::Error| Error::new(ErrorKind::Machine, cause.to_string());
    let suite = Explorer::new(&Model).max_depth(12).tests(Cover::Edges)?;
    println!("{} tests take all {} edges of the model.", suite.len(), suite.covered());
    for (name, is_buggy) in [("buggy", true), ("mended", false)] {
        let mut failures = Vec::new();
        for trace in suite.traces() {
            let trace = trace?;
            let result = run_test(&SavedTrace::new(&trace), is_buggy).map_err(failed)?;
            failures.extend(result.err().map(|divergence| (trace, divergence)));
        }
        match failures.iter().min_by_key(|(_, divergence)| divergence.step()) {
            Some((trace, divergence)) => {
                println!("\nThe {name} server fails {} tests, such as:\n{trace}\n{divergence}", failures.len())
            }
            None => println!("\nThe {name} server passes every test."),
        }
    }
    let log = race().map_err(failed)?;
    println!("{}", Explorer::new(&Model).validate("the server's log", log.as_bytes(), 0)?);
    Ok(())
}
