//! Handles the lab's window on a private X server, as a user and a window manager would.

use std::process::Command;

use x11rb::{
    connection::Connection,
    protocol::xproto::{ClientMessageEvent, ConfigureWindowAux, ConnectionExt, EventMask, ImageFormat, Window},
    rust_connection::RustConnection,
};

use super::Display;

pub struct Desktop {
    connection: RustConnection,
    pub display: Display,
}

impl Desktop {
    /// `None`, reported as a skip, without Xvfb.
    pub fn start() -> Option<Self> {
        let display = Display::x11(1280, 800)?;
        let (_, name) = display.variables().into_iter().find(|(name, _)| *name == "DISPLAY").unwrap();
        Some(Self { connection: x11rb::connect(name.to_str()).unwrap().0, display })
    }

    /// Runs xdotool's commands. With no window manager, the window's corner is the screen's.
    pub fn input(&self, commands: &str) {
        let mut xdotool = Command::new("xdotool");
        let status = xdotool.args(commands.split(' ')).envs(self.display.variables()).status();
        assert!(status.expect("xdotool is not installed: run scripts/test").success());
    }

    pub fn resize(&self, width: u32, height: u32) {
        let size = ConfigureWindowAux::new().width(width).height(height);
        self.connection.configure_window(self.window(), &size).unwrap().check().unwrap();
    }

    /// What the close button sends.
    pub fn close(&self) {
        let atom = |name: &str| self.connection.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let window = self.window();
        let message = ClientMessageEvent::new(32, window, atom("WM_PROTOCOLS"), [atom("WM_DELETE_WINDOW"), 0, 0, 0, 0]);
        self.connection.send_event(false, window, EventMask::NO_EVENT, message).unwrap().check().unwrap();
    }

    /// Red, green and blue.
    pub fn pixel(&self, [x, y]: [u32; 2]) -> [u8; 3] {
        let image = self.connection.get_image(ImageFormat::Z_PIXMAP, self.window(), x as i16, y as i16, 1, 1, !0);
        let bytes = image.unwrap().reply().unwrap().data;
        [bytes[2], bytes[1], bytes[0]]
    }

    /// Whether any pixel of the window has this colour.
    pub fn shows(&self, [red, green, blue]: [u8; 3]) -> bool {
        let size = self.connection.get_geometry(self.window()).unwrap().reply().unwrap();
        let image = self.connection.get_image(ImageFormat::Z_PIXMAP, self.window(), 0, 0, size.width, size.height, !0);
        image.unwrap().reply().unwrap().data.chunks(4).any(|pixel| pixel[..3] == [blue, green, red])
    }

    /// The clipboard has a window too, of one pixel.
    fn window(&self) -> Window {
        let root = self.connection.setup().roots[0].root;
        let windows = self.connection.query_tree(root).unwrap().reply().unwrap().children;
        let title = |window: &Window| {
            use x11rb::protocol::xproto::AtomEnum;
            let property = self.connection.get_property(false, *window, AtomEnum::WM_NAME, AtomEnum::ANY, 0, 256);
            property.unwrap().reply().map(|name| name.value).unwrap_or_default()
        };
        windows.into_iter().find(|window| title(window).ends_with(b"synclab")).expect("the window is open")
    }
}
