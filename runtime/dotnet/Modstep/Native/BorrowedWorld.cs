using System;

namespace Modstep.Native
{
    /// <summary>A world, and the lease that keeps its game or session from changing it.</summary>
    internal readonly unsafe struct BorrowedWorld : IDisposable
    {
        private readonly IDisposable lease;

        private BorrowedWorld(modstep_world* pointer, IDisposable lease)
        {
            Pointer = pointer;
            this.lease = lease;
        }

        public modstep_world* Pointer { get; }

        /// <summary>Takes over the lease, or ends it and throws if there is no world.</summary>
        public static BorrowedWorld Of(modstep_status status, modstep_world* world, IDisposable lease)
        {
            if (world != null)
            {
                return new(world, lease);
            }
            lease.Dispose();
            Interop.Check(status);
            throw new InvalidOperationException("The session has no world at the moment. Check Session.HasWorld first.");
        }

        public void Dispose() => lease.Dispose();
    }
}
