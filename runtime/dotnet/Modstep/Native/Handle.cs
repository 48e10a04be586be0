using System;
using System.Runtime.InteropServices;
using System.Threading;

namespace Modstep.Native
{
    /// <summary>
    /// Owns a handle of the C API, and enforces its rules: a use after disposal, or an exclusive use beside another, throws.
    /// </summary>
    internal sealed unsafe class Handle<T> : SafeHandle where T : unmanaged
    {
        private const int Exclusively = -1;

        private readonly Free free;

        /// <summary>How many share it, or <see cref="Exclusively"/>.</summary>
        private int users;

        public Handle(T* pointer, Free free) : base(IntPtr.Zero, true)
        {
            this.free = free;
            SetHandle((IntPtr)pointer);
        }

        public delegate void Free(T* pointer);

        public override bool IsInvalid => handle == IntPtr.Zero;

        public Lease Share() => Take(isExclusive: false);

        public Lease Exclusive() => Take(isExclusive: true);

        protected override bool ReleaseHandle()
        {
            free((T*)handle);
            return true;
        }

        private Lease Take(bool isExclusive)
        {
            var isCounted = false;
            DangerousAddRef(ref isCounted);
            while (true)
            {
                var before = Volatile.Read(ref users);
                if (before == Exclusively || (isExclusive && before > 0))
                {
                    DangerousRelease();
                    throw new InvalidOperationException(
                        "This object is in use by another thread, by a callback, or by a loop over one of its columns.");
                }
                if (Interlocked.CompareExchange(ref users, isExclusive ? Exclusively : before + 1, before) == before)
                {
                    return new Lease(this);
                }
            }
        }

        /// <summary>One use of the handle, which keeps it alive. The default is a null pointer.</summary>
        public readonly struct Lease : IDisposable
        {
            private readonly Handle<T>? owner;

            public Lease(Handle<T> owner) => this.owner = owner;

            public T* Pointer => owner == null ? null : (T*)owner.handle;

            public void Dispose()
            {
                if (owner == null)
                {
                    return;
                }
                if (Interlocked.CompareExchange(ref owner.users, 0, Exclusively) != Exclusively)
                {
                    Interlocked.Decrement(ref owner.users);
                }
                owner.DangerousRelease();
            }
        }
    }
}
